import { pipeline } from "node:stream/promises";
import postgres from "postgres";
import { buildDriverUrl } from "../lib/postgres-url.ts";
import { CONNECTION_TIMEOUT_SECONDS, type Connection, type Driver, toStoreError } from "./connection.ts";

/** A statement with more parameters has a variable-length list, and its prepared forms would accumulate. */
const MAX_PREPARED_PARAMS = 64;

/** These override the server's and the URL's, because the driver parses values from the text that the server prints. */
const SESSION_SETTINGS = {
  TimeZone: "UTC",
  DateStyle: "ISO, MDY",
  standard_conforming_strings: "on",
};

const types = {
  bigint: {
    to: 20,
    from: [20],
    serialize: String,
    parse: (text: string) => (Number.isSafeInteger(Number(text)) ? Number(text) : BigInt(text)),
  },
  day: { to: 1082, from: [1082], serialize: String, parse: String },
  // Drizzle hands JSON over as text.
  json: {
    to: 114,
    from: [114, 3802],
    serialize: (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value)),
    parse: JSON.parse,
  },
};

function rethrow(error: Error): never {
  throw toStoreError(error);
}

function createConnection(sql: postgres.Sql, mayPrepare: boolean): Connection {
  return {
    async query(text, params, rowMode) {
      const prepare = mayPrepare && params.length > 0 && params.length <= MAX_PREPARED_PARAMS;
      const query = sql.unsafe(text, params as never[], { prepare });
      if (rowMode === "array") return query.values().catch(rethrow);
      return (await query.catch(rethrow)).flat();
    },
    async copy(target, blocks) {
      const stream = await sql.unsafe(`copy ${target} from stdin`).writable().catch(rethrow);
      await pipeline(blocks, stream).catch((error) => {
        throw error instanceof postgres.PostgresError || error.errno ? toStoreError(error) : error;
      });
    },
    async transaction<T>(work: (connection: Connection) => Promise<T>) {
      let outcome: Promise<T> | undefined;
      try {
        await sql.begin(async (scoped) => {
          outcome = work(createConnection(scoped as unknown as postgres.Sql, mayPrepare));
          await outcome;
        });
      } catch (error) {
        // The work's own error comes first; any other is from beginning or committing.
        await outcome;
        rethrow(error as Error);
      }
      return outcome as Promise<T>;
    },
  };
}

function createPool(
  url: string,
  maxConnections: number,
  settings: Record<string, string>,
  prepare: boolean,
): postgres.Sql {
  return postgres(buildDriverUrl(url, [...Object.keys(SESSION_SETTINGS), "extra_float_digits"]), {
    max: maxConnections,
    types,
    prepare,
    onnotice: () => {},
    connect_timeout: 10,
    queue_timeout: CONNECTION_TIMEOUT_SECONDS,
    connection: { application_name: "assay", ...settings },
  }) as unknown as postgres.Sql;
}

export async function openPostgres(url: string, maxConnections: number): Promise<Driver> {
  const probe = createPool(url, 1, SESSION_SETTINGS, false);
  const result = await probe
    .unsafe("select pg_backend_pid() as pid, current_setting('extra_float_digits')::int < 1 as rounds_floats")
    .catch(rethrow)
    .finally(() => probe.end({ timeout: 5 }));
  // A pooler announces a process id of its own. It can give each transaction another server connection, on which a
  // named prepared statement does not exist.
  const mayPrepare = result[0]?.pid === result.state.pid;
  // PgBouncer rejects these two as start-up parameters, so `extra_float_digits` is sent only to a server that rounds.
  // Compiling a query with `jit` takes longer than running any of the store's.
  const settings = {
    ...SESSION_SETTINGS,
    ...(mayPrepare && { jit: "off" }),
    ...(result[0]?.rounds_floats && { extra_float_digits: "3" }),
  };
  const sql = createPool(url, maxConnections, settings, mayPrepare);
  return { ...createConnection(sql, mayPrepare), close: () => sql.end({ timeout: 5 }) };
}
