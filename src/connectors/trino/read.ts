// Describes a Trino table or query, and copies its rows for a run that is checked outside Trino.

import { matchHeader } from "../../formats/columns.ts";
import { PartWriter } from "../../formats/part-writer.ts";
import { parseSourceType } from "../../formats/source-type.ts";
import { AssayError } from "../../lib/errors.ts";
import { quoteIdentifier } from "../../lib/quote.ts";
import type {
  FoundColumn,
  Input,
  ParameterValues,
  ReadContext,
  ReadSpec,
  SourceReference,
  Table,
} from "../../model/table.ts";
import { applyRowFilter } from "../row-filter.ts";
import { buildSourceQuery, type QuerySyntax } from "../source-query.ts";
import { type Page, TrinoClient } from "./client.ts";
import { QueryFailure } from "./errors.ts";
import { trinoFilterDialect } from "./filter-dialect.ts";
import { buildCellTextSql, isNonTextType, quoteStringLiteral } from "./text-casts.ts";

/** Syntax and analysis errors, which Trino raises before it reads a row. */
const STATEMENT_ERROR_NAME =
  /^(?:SYNTAX_ERROR|TYPE_MISMATCH|AMBIGUOUS_NAME|EXPRESSION_NOT_\w+|MISSING_\w+|\w+_NOT_FOUND)$/;

/** Parameters are inlined, as Trino's own drivers do, because its protocol has no bound values. */
const SYNTAX: QuerySyntax = {
  nameParts: ["catalog", "schema", "table"],
  skippedToken: /--[^\n\r]*|\/\*.*?\*\/|'[^']*'|"[^"]*"/,
  emptyList: "SELECT '' WHERE false",
  quoteIdentifier,
  quoteText: quoteStringLiteral,
  buildArray: (literals) => `ARRAY[${literals.join(", ")}]`,
};

export interface SourceDescription extends Pick<Table, "columns" | "header" | "headerTypes" | "sourceMeasurements"> {
  from: string;
  /** For each of `columns`: its name in `from`, or NULL, and its type there. */
  cells: { name: string; type: string }[];
  /** Has the same format as the `typed` field of `StagedRecord`. */
  typed: string;
}

async function fetchFields(client: TrinoClient, query: string, params: ParameterValues): Promise<Page["columns"]> {
  let fields: Page["columns"] = [];
  try {
    for await (const { columns } of client.fetchPages(`SELECT * FROM (${query}\n) LIMIT 0`)) fields = columns;
    return fields;
  } catch (error) {
    if (!(error instanceof QueryFailure && STATEMENT_ERROR_NAME.test(error.errorName))) throw error;
    let serverMessage = error.getServerMessage().replace(/^line \d+:\d+: /, "");
    for (const [name, value] of Object.entries(params))
      for (const text of [value ?? []].flat())
        serverMessage = serverMessage.replaceAll(`'${quoteStringLiteral(text)}'`, () => `$${name}`);
    throw new AssayError("source_refused", `Trino refused: ${serverMessage} (${error.errorName}).`);
  }
}

export async function describeTrinoSource(
  client: TrinoClient,
  reference: SourceReference,
  spec: ReadSpec,
  params: ParameterValues,
): Promise<SourceDescription> {
  const [nestedName] = Object.keys(spec.nested ?? {});
  if (nestedName !== undefined) {
    const message = `The table "${nestedName}" is an array inside each record, which \`each\` cannot read in Trino. Read it as a table whose source is a query with UNNEST.`;
    throw new AssayError("unreadable_input", message);
  }
  const query = buildSourceQuery(reference, params, SYNTAX);
  const fields = await fetchFields(client, query, params);
  const header = fields.map(({ name }) => name);
  const columns = matchHeader(header, spec).map(
    (column): FoundColumn => (column.steps ? { name: column.name, presence: "absent", position: null } : column),
  );
  const cells = columns.map(({ position }) =>
    position === null ? { name: "NULL", type: "" } : { name: `f${position}`, type: fields[position]?.type ?? "" },
  );
  for (const [index, column] of columns.entries()) column.sourceType = parseSourceType(cells[index]?.type || "unknown");
  const fetchRow = async (sql: string) =>
    (await Array.fromAsync(client.fetchPages(sql))).flatMap(({ rows }) => rows)[0] ?? [];
  const source = { dialect: trinoFilterDialect, query, columnCount: header.length, columns, fetchRow };
  const filtered = spec.rowFilter && (await applyRowFilter(source, spec.rowFilter));
  return {
    sourceMeasurements: filtered?.measurements,
    columns,
    header,
    headerTypes: fields.map(({ type }) => type),
    from: `(${filtered?.query ?? query}\n) AS source (${header.map((_, index) => `f${index}`).join(", ")})`,
    cells,
    typed: cells.map(({ type }) => (isNonTextType(type) ? "1" : "0")).join(""),
  };
}

export async function readTrino(
  { connectionUrl, reference }: Extract<Input, { kind: "reference" }>,
  spec: ReadSpec,
  params: ParameterValues,
  context: ReadContext,
): Promise<Table> {
  const client = new TrinoClient(connectionUrl, context.signal);
  const { columns, header, headerTypes, from, cells, typed, sourceMeasurements } = await describeTrinoSource(
    client,
    reference,
    spec,
    params,
  );
  const texts = cells.map(({ name, type }) => buildCellTextSql(name, type));
  const writer = new PartWriter(context);
  for await (const { rows } of client.fetchPages(`SELECT ${texts.join(", ") || "1"} FROM ${from}`)) {
    for (const row of rows)
      writer.add([writer.count + 2, null, null, typed, null, null, ...(row.slice(0, cells.length) as string[])]);
    await writer.flush();
  }
  return { columns, header, headerTypes, parts: [await writer.finish()], nested: {}, sourceMeasurements };
}
