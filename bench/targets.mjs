// Prints the table of performance targets. Each row is measured beside its peer, with the store on PostgreSQL.
//   PEER_PYTHON=env/bin/python node bench/targets.mjs [--share 0.1] [--data DIRECTORY] [directory csv …]
import { mkdtempDisposable } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import postgres from "postgres";
import { expectSameRows, prepareWorkload, startPeer, summarizeRounds } from "./files/compare.mjs";
import { workloads } from "./files/workloads.mjs";
import { comparePostgresSource, SERVER_SETTINGS } from "./postgres-source/compare.mjs";
import { compareRequests } from "./requests/compare.mjs";
import { startPostgres } from "./support/postgres.mjs";
import { spawnService } from "./support/service.mjs";

/** These keep the whole table under four minutes on two cores. */
const [ROUND_COUNT, DIRECTORY_ROUND_COUNT, REQUEST_SECONDS] = [2, 3, 3];
const MAX_ANOMALY_BYTES = 250;

const options = { share: { type: "string", default: "1" }, data: { type: "string" } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const scale = Number(values.share);

await using cleanups = new AsyncDisposableStack();
const { path: temporaryDirectory } = cleanups.use(await mkdtempDisposable(join(tmpdir(), "assay-targets-")));
const directory = values.data ?? temporaryDirectory;
const server = cleanups.adopt(await startPostgres(SERVER_SETTINGS), ({ stop }) => stop());
const sql = cleanups.adopt(postgres(server.url, { max: 1 }), (client) => client.end());
const peer = cleanups.use(startPeer());
const settings = {
  DATABASE_URL: server.url,
  ASSAY_DATA_DIR: join(temporaryDirectory, "service"),
  ASSAY_CONNECTION_BENCH: pathToFileURL(directory).href,
  ASSAY_CONNECTION_WAREHOUSE: server.url,
  ASSAY_WAIT_SECONDS: "600",
  ASSAY_LOG_LEVEL: "error",
};
let service = await spawnService(settings);
cleanups.defer(() => service.stop());

const formatSeconds = (seconds) => `${seconds.toFixed(2)} s`;
const printRow = (...cells) => console.log(`| ${cells.join(" | ")} |`);

function printComparison(title, assay, against, speed, target) {
  printRow(title, assay, against, speed.toFixed(2), target, speed >= target ? "met" : "missed");
}

async function measureRounds(title, target, runRound, roundCount = ROUND_COUNT) {
  const rounds = [];
  for (let round = 1; round <= roundCount; round += 1) rounds.push(await runRound(round));
  await expectSameRows(service, rounds.at(-1).assay.result, rounds.at(-1).peer.rows);
  const { assay, peer, speed } = summarizeRounds(rounds);
  printComparison(title, formatSeconds(assay.seconds), `Pandera: ${formatSeconds(peer.seconds)}`, speed, target);
}

async function measureStoreBytes() {
  const [{ bytes }] = await sql`SELECT pg_database_size(current_database()) AS bytes`;
  return Number(bytes);
}

const prepare = (name) => prepareWorkload(name, workloads[name], { directory, scale, service, peer });

const compareFiles = (target) => async (name) => {
  const { title, isRerun } = workloads[name];
  const { runRound } = await prepare(name);
  if (isRerun) await runRound(0);
  await measureRounds(title, target, runRound);
};

async function compareDirectory(name) {
  const { runRound } = await prepare(name);
  await runRound(0);
  const runAfterRestart = async (round) => {
    await service.stop();
    service = await spawnService(settings);
    return runRound(DIRECTORY_ROUND_COUNT + round, service);
  };
  await measureRounds(workloads[name].title, 10, runRound, DIRECTORY_ROUND_COUNT);
  await measureRounds("The same, as the first run after a restart", 10, runAfterRestart, DIRECTORY_ROUND_COUNT);
}

/** The growth of the whole database counts, including the run's own findings. */
async function compareHalfWrongOrders(name) {
  const { runRound } = await prepare(name);
  const bytesBefore = await measureStoreBytes();
  const { changes } = (await runRound(0)).assay.result;
  const bytes = Math.round(((await measureStoreBytes()) - bytesBefore) / changes.new);
  await measureRounds(workloads[name].title, 0.33, runRound);
  const verdict = bytes <= MAX_ANOMALY_BYTES ? "met" : "missed";
  printRow("Bytes for a stored anomaly, with indexes", bytes, "", "", MAX_ANOMALY_BYTES, verdict);
}

async function compareTable() {
  const { path } = await workloads.csv.setUp(directory, scale);
  const roundCounts = { assayRoundCount: 1, peerRoundCount: 1 };
  const { assaySeconds, peerSeconds } = await comparePostgresSource(
    service,
    server.url,
    join(directory, path),
    roundCounts,
  );
  const against = `One query for each check: ${formatSeconds(peerSeconds)}`;
  printComparison(
    "A PostgreSQL table of 3 million rows",
    formatSeconds(assaySeconds),
    against,
    peerSeconds / assaySeconds,
    4,
  );
}

async function compareSmallRequests() {
  const targets = [0.35, 0.3];
  for await (const { title, assayLoad, peerLoad } of compareRequests(service, server.url, REQUEST_SECONDS)) {
    const [assayRate, peerRate] = [assayLoad, peerLoad].map(({ rate }) => `${Math.round(rate)} a second`);
    printComparison(title, assayRate, `Hono with Ajv: ${peerRate}`, assayLoad.rate / peerLoad.rate, targets.shift());
  }
}

// The runs that store most come last, so that PostgreSQL's background work on their rows slows no other.
const comparisons = {
  directory: compareDirectory,
  csv: compareFiles(0.6),
  parquet: compareFiles(0.6),
  payments: compareFiles(0.45),
  enrollments: compareFiles(0.45),
  "postgres-source": compareTable,
  requests: compareSmallRequests,
  "wrong-again": compareHalfWrongOrders,
  "payments-wrong-again": compareFiles(0.25),
  "enrollments-wrong-again": compareFiles(0.25),
};

console.log("| Work | Assay | Against | Assay's speed, in the peer's | Target | Result |\n|---|---|---|---|---|---|");
for (const name of positionals.length > 0 ? positionals : Object.keys(comparisons)) await comparisons[name](name);
