import { AssayError } from "../lib/errors.ts";
import { foldName } from "../lib/fold-name.ts";
import type { FoundColumn, ParquetField, Table } from "../model/table.ts";
import { matchHeader } from "./columns.ts";
import { ensureScannablePath, readContentHead } from "./content.ts";
import { startsWith } from "./format.ts";
import type { ReadRequest } from "./read-request.ts";

type Resolved = [column: FoundColumn, field: ParquetField | null];

/** Follows a column's path through structs, whose fields the engine scans directly. Any other steps remain. */
function resolveField(column: FoundColumn, field: ParquetField): Resolved {
  const { name, steps = [] } = column;
  if (steps.length === 0 || !field.children) return [column, field];
  for (let count = 1; count <= steps.length; count += 1) {
    const key = steps.slice(0, count).join(".");
    const child =
      field.children.find(({ written }) => written === key) ??
      field.children.find(({ written }) => foldName(written) === foldName(key));
    if (!child) continue;
    const rest = steps.slice(count);
    const resolved = resolveField(
      { name, presence: "present", position: null, ...(rest.length > 0 && { steps: rest }) },
      child,
    );
    if (resolved[1]) return resolved;
  }
  return [{ name, presence: "unseen", position: null, isUnmet: true }, null];
}

export async function readParquet({ content, spec, context }: ReadRequest): Promise<Table> {
  if (!startsWith(await readContentHead(content), "PAR1")) {
    throw new AssayError("unreadable_input", 'The input is not a Parquet file. Set "format" to what it is.');
  }
  const path = await ensureScannablePath(content, context);
  const described = await context.describeParquet(path);
  const header = described.map(({ written }) => written);
  const resolved = matchHeader(header, spec).map((column): Resolved => {
    const field = described[column.position ?? -1];
    return field ? resolveField(column, field) : [column, null];
  });
  const columns = resolved.map(([column]) => column);
  const fields = resolved.map(([, field]) => field);
  const rounded = fields.find((field) => field?.isRounded);
  if (rounded) {
    const message = `The column "${rounded.written}" is a decimal of more than 38 digits, which cannot be read exactly. Export it as text, or as a narrower decimal.`;
    throw new AssayError("unreadable_input", message);
  }
  const headerTypes = described.map(({ type }) => type);
  return { columns, header, headerTypes, parts: [{ kind: "parquet", path, fields }], nested: {} };
}
