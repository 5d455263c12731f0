// Migrates the store that the environment names, and kills itself once the anomalies of format 1 have been dropped.
import { readConfig } from "../../../dist/config.js";
import { migrate } from "../../../dist/store/migrate.js";
import { connectStore } from "../../../dist/store/open.js";

const store = await connectStore(readConfig(process.env));
const { transaction } = store;
store.transaction = (work) =>
  transaction((tx) => {
    const { raw } = tx;
    tx.raw = async (text, params) => {
      const rows = await raw(text, params);
      if (text.includes('DROP TABLE "anomalies_format_1"')) process.kill(process.pid, "SIGKILL");
      return rows;
    };
    return work(tx);
  });
await migrate(store);
await store.close();
