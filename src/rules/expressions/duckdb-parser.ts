// Uses DuckDB to parse a source's query and to validate patterns. The text is a bound parameter and is never executed.
import type { DuckDBConnection, DuckDBPreparedStatement } from "@duckdb/node-api";
import { connectSharedDuckDb } from "../../sql/shared-duckdb.ts";
import { RulesetError } from "../diagnostics.ts";
import { checkSizeLimits, type SyntaxNode } from "./parse.ts";

let parser: Promise<DuckDBConnection> | undefined;
/** Cached by SQL text, because preparing is slower than parsing an expression and a ruleset can have thousands. */
const statements = new Map<string, Promise<DuckDBPreparedStatement>>();
let queue: Promise<unknown> = Promise.resolve();

function queryScalar(sql: string, text: string): Promise<unknown> {
  parser ??= connectSharedDuckDb();
  const connection = parser;
  // Queries are serialised because a connection supports one open result at a time.
  const result = queue.then(async () => {
    const statement = await statements.getOrInsertComputed(sql, async () => (await connection).prepare(sql));
    statement.bindVarchar(1, text);
    return (await statement.run()).getChunk(0).getRows()[0]?.[0];
  });
  queue = result.catch(() => undefined);
  return result;
}

/** Returns DuckDB's syntax tree of a query, which can be written for any database. */
export async function parseSourceQuery(text: string): Promise<SyntaxNode> {
  checkSizeLimits(text);
  const tree: SyntaxNode = JSON.parse(String(await queryScalar("SELECT json_serialize_sql($1::VARCHAR)", text)));
  if (tree.statements?.length !== 1) throw new RulesetError("The text is not one query.");
  return tree.statements[0].node;
}

export async function checkRegex(pattern: string): Promise<void> {
  await queryScalar("SELECT regexp_matches('', $1::VARCHAR)", pattern).catch((error: Error) => {
    const cause = error.message.split("\n")[0]?.replace(/^.*?Error: /, "");
    throw new RulesetError(
      `This is not a pattern in RE2 syntax, which has no look-around or back-references: ${cause}.`,
    );
  });
}
