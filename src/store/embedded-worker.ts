// PGlite runs on the thread that calls it, so it has a thread of its own.
import { fsyncSync } from "node:fs";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { PGlite, types } from "@electric-sql/pglite";
import type { RowMode } from "./connection.ts";

export type Request =
  | { kind: "query"; text: string; params: unknown[]; rowMode: RowMode }
  | { kind: "copy"; target: string; lines: string }
  | { kind: "close" };

export type Reply = { rows: unknown[] } | { error: { code: string | undefined; message: string } };

const directory = workerData as string;

const settings = ["wal_sync_method=fsync", "timezone=UTC"];
const database = await PGlite.create(directory, {
  startParams: [...PGlite.defaultStartParams.filter((flag) => flag !== "-F"), ...settings.flatMap((s) => ["-c", s])],
  // PGlite's default converters allocate a string for each byte, which takes over a gigabyte for a 64 MB lookup.
  parsers: { [types.DATE]: String, [types.BYTEA]: (hex) => new Uint8Array(Buffer.from(hex.slice(2), "hex")) },
  serializers: { [types.BYTEA]: (bytes: Uint8Array) => `\\x${Buffer.from(bytes).toString("hex")}` },
});

// Emscripten's file system drops `fdatasync`, and passes `fsync` on only where this hook exists.
const { NODEFS } = database.Module as unknown as { NODEFS: { stream_ops: Record<string, unknown> } };
NODEFS.stream_ops.fsync = ({ nfd }: { nfd?: number }) => {
  if (nfd !== undefined) fsyncSync(nfd);
  return 0;
};

// PGlite swallows a crash, as when the log cannot grow, and then reports success for commits that it does not keep.
// The thread therefore exits at once, and the store is reopened. Only the longjmp after an SQL error is allowed.
const SQL_ERROR_JUMP = 100;
for (const name of ["_PostgresMainLoopOnce", "_PostgresMainLongJmp"] as const) {
  const wasmExports = database.Module as unknown as Record<typeof name, () => void>;
  const originalFunction = wasmExports[name];
  wasmExports[name] = () => {
    try {
      originalFunction();
    } catch (error) {
      if ((error as { status?: number }).status !== SQL_ERROR_JUMP) process.exit(1);
      throw error;
    }
  };
}

async function executeRequest(request: Request): Promise<unknown[]> {
  if (request.kind === "close") {
    await database.close();
    return [];
  }
  if (request.kind === "copy") {
    await database.query(`copy ${request.target} from '/dev/blob'`, [], { blob: new Blob([request.lines]) });
    return [];
  }
  const { text, params, rowMode } = request;
  if (params.length > 0) return (await database.query(text, params, { rowMode })).rows;
  return (await database.exec(text, { rowMode })).flatMap(({ rows }) => rows);
}

const port = parentPort as MessagePort;
const sendReply = (message: Reply) => port.postMessage(message);
port.on("message", (request: Request) => {
  executeRequest(request).then(
    (rows) => sendReply({ rows }),
    ({ code, message }) => sendReply({ error: { code, message } }),
  );
});
sendReply({ rows: [] });
