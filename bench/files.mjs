// Compares file runs with Pandera on Polars, each workload in a new service.
//   PEER_PYTHON=env/bin/python node bench/files.mjs [--share 0.1] [--embedded] [--data DIRECTORY] [csv parquet …]
import { deepStrictEqual } from "node:assert";
import { mkdtempDisposable } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { expectSameRows, prepareWorkload, startPeer, summarizeRounds } from "./files/compare.mjs";
import { workloads } from "./files/workloads.mjs";
import { checkWithDuckDb } from "./peers/bare-duckdb.mjs";
import { getMedian } from "./support/median.mjs";
import { startPostgres } from "./support/postgres.mjs";
import { spawnService } from "./support/service.mjs";

const options = {
  share: { type: "string", default: "1" },
  rounds: { type: "string", default: "3" },
  embedded: { type: "boolean" },
  data: { type: "string" },
};
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const printRow = (...cells) => console.log(`| ${cells.join(" | ")} |`);

async function compareWorkload(name, directory, service, peer) {
  const { title, isRerun, hasDuckDbBaseline } = workloads[name];
  const environment = { directory, scale: Number(values.share), service, peer };
  const { fullPath, runRound } = await prepareWorkload(name, workloads[name], environment);
  const warmUp = await runRound(0);
  const [rounds, duckDbRounds] = [[], []];
  for (let round = 1; round <= Number(values.rounds); round += 1) {
    rounds.push(await runRound(round));
    if (hasDuckDbBaseline) duckDbRounds.push(await checkWithDuckDb(fullPath));
  }
  const [run, peerRows] = [rounds.at(-1).assay.result, rounds.at(-1).peer.rows];
  await expectSameRows(service, run, peerRows);
  const summary = summarizeRounds(rounds);
  const cells = [summary.assay, summary.peer].map(
    ({ seconds, megabytes }) => `${seconds.toFixed(2)} s, ${megabytes} MB`,
  );
  const healthLatencyMs = Math.round(Math.max(...rounds.map(({ assay }) => assay.slowestMs)));
  const phases = Object.entries(run.phasesMs).map((phase) => phase.join(" "));
  printRow(title, ...cells, summary.speed.toFixed(2), `${healthLatencyMs} ms`, phases.join(", "));
  if (isRerun) printRow("Its first run, in a new process", `${warmUp.assay.seconds.toFixed(2)} s`, "", "", "", "");
  if (!hasDuckDbBaseline) return;
  deepStrictEqual(duckDbRounds.at(-1).rows, peerRows, `${title}: bare DuckDB found different rows`);
  const seconds = getMedian(duckDbRounds.map((round) => round.seconds));
  const speed = (summary.peer.seconds / seconds).toFixed(2);
  printRow("The same in bare DuckDB, not Assay", `${seconds.toFixed(2)} s`, "", speed, "", "");
}

console.log(
  "| Work | Assay | Pandera on Polars | Assay's speed, in Pandera's | Slowest /healthz | Assay's phases, ms |\n|---|---|---|---|---|---|",
);
await using temporaryDirectory = await mkdtempDisposable(join(tmpdir(), "assay-files-"));
const directory = values.data ?? temporaryDirectory.path;
for (const name of positionals.length > 0 ? positionals : Object.keys(workloads)) {
  const postgres = values.embedded ? undefined : await startPostgres();
  const service = await spawnService({
    ASSAY_CONNECTION_BENCH: pathToFileURL(directory).href,
    ASSAY_WAIT_SECONDS: "600",
    ASSAY_LOG_LEVEL: "error",
    ...(postgres && { DATABASE_URL: postgres.url }),
  });
  using peer = startPeer();
  try {
    await compareWorkload(name, directory, service, peer);
  } finally {
    await service.stop();
    postgres?.stop();
  }
}
