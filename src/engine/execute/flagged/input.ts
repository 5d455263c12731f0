// Provides the input to outputs: every column under its original name, and the exact bytes that were checked.
import { copyFile, link, rm } from "node:fs/promises";
import { createColumnMatcher } from "../../../formats/columns.ts";
import { DATA } from "../../../model/outline.ts";
import type { Part, Table } from "../../../model/table.ts";
import type { CheckJob } from "../../job.ts";
import { getLineCellIndex, getReadSpec } from "../../resolve/output-columns.ts";
import type { InputColumn, RetainedPart } from "./layout.ts";

export function listInputColumns(job: CheckJob, { columns, header }: Table): InputColumn[] {
  const spec = getReadSpec(job);
  const match = createColumnMatcher({ ...spec, mapping: job.mapping });
  const spellings = new Map(header.toReversed().flatMap((name) => match(name).map((cell) => [cell, name.trim()])));
  const isPadded = getLineCellIndex(job) !== null;
  const inputs = columns.slice(0, getLineCellIndex(job) ?? undefined).map(({ name, position }, cell) => {
    const { at = null, path } = spec.columns[cell] ?? {};
    const column = { name: (!path && spellings.get(cell)) || name, cell, isAbsent: position === null };
    return { ...column, at: isPadded ? at : null, order: (isPadded ? at?.[0] : position) ?? Number.MAX_SAFE_INTEGER };
  });
  // A column of a previous key is no column of the output unless the input has it.
  const ownCells = new Set(
    job.plan.fields.flatMap(({ table, origin, isIdentityOnly }) =>
      table === DATA && "cell" in origin && !isIdentityOnly ? origin.cell : [],
    ),
  );
  const isIncluded = ({ cell, isAbsent }: InputColumn) =>
    !isAbsent || cell >= spec.columns.length || ownCells.has(cell);
  return inputs
    .filter(isIncluded)
    .sort((a, b) => a.order - b.order)
    .map(({ order: _order, ...column }) => column);
}

/** Returns the cells after the header's last name. They are usually empty in every row, and are then omitted. */
export function listCellsPastHeader({ columns, header }: Table): number[] {
  return columns.flatMap(({ isUnnamed, position }, cell) =>
    isUnnamed && Number(position) >= header.length ? cell : [],
  );
}

/** Retains a single text file at `path`. It is checked from there, so it cannot change before outputs are written. */
export class RetainedInput {
  part: RetainedPart | null = null;
  readonly #path: string;

  constructor(path: string) {
    this.#path = path;
  }

  /** A file on a connection can be overwritten in place, which would affect a hard link, so it is copied. */
  async #retainPart(part: Part, mayChange: boolean): Promise<Part> {
    if (part.kind !== "csv" && part.kind !== "staged") return part;
    await rm(this.#path, { force: true });
    const copy = (): Promise<void> => copyFile(part.path, this.#path);
    await (mayChange ? copy() : link(part.path, this.#path).catch(copy));
    if (part.kind === "staged") {
      this.part = { kind: "staged" };
      return { ...part, path: this.#path };
    }
    const { path: _path, restage, ...retainedPart } = part;
    this.part = retainedPart;
    return { ...part, path: this.#path, restage: async () => this.#retainPart(await restage(), false) };
  }

  async retain(job: CheckJob, table: Table): Promise<void> {
    const [part, other] = table.parts;
    const isFileConnection = job.data.kind === "reference" && job.data.connectionUrl.startsWith("file:");
    if (part && !other) table.parts = [await this.#retainPart(part, isFileConnection)];
  }
}
