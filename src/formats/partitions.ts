// Reads Hive partition columns, whose values are in the names of a file's directories: `region=eu/part-0.parquet`.
import { unescape as decodePercents } from "node:querystring";
import type { Labels, Part, ReadContext, ReadSpec, Table } from "../model/table.ts";
import { createColumnMatcher } from "./columns.ts";
import { readPartRecords } from "./part-reader.ts";
import { FIRST_CELL, PartWriter } from "./part-writer.ts";

const NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__";

interface PartitionColumn {
  name: string;
  value: string | null;
}

function parsePartitionColumns(path: string): PartitionColumn[] {
  return Array.from(path.matchAll(/(?<=^|\/)([^/=]+)=([^/]*)(?=\/)/g), ([, name = "", value = ""]) => ({
    name: decodePercents(name),
    value: value === NULL_PARTITION ? null : decodePercents(value),
  }));
}

/** `partitions` is by column index. */
async function fillPart(
  part: Part,
  width: number,
  partitions: Map<number, PartitionColumn>,
  context: ReadContext,
): Promise<Part> {
  if (part.kind === "parquet") {
    const fields = [...part.fields];
    for (const [index, { name, value }] of partitions)
      fields[index] = { name, written: name, type: "", isRounded: false, constant: value };
    return { ...part, fields };
  }
  const writer = new PartWriter(context);
  for await (const records of readPartRecords(part, width, context)) {
    for (const record of records) {
      for (const [index, { value }] of partitions) {
        record[FIRST_CELL + index] = value;
        record[3] &&= `${record[3].slice(0, index)}0${record[3].slice(index + 1)}`;
      }
      writer.add(record);
    }
    await writer.flush();
  }
  return { ...(await writer.finish()), file: part.file };
}

/** Reads a file with `read`, and fills the columns that only its path has. */
export async function readWithPartitionColumns(
  { fileName = "", format }: Labels,
  spec: ReadSpec,
  context: ReadContext,
  read: (spec: ReadSpec) => Promise<Table>,
): Promise<Table> {
  const partitions = parsePartitionColumns(fileName);
  if (partitions.length === 0 || spec.header === false || (format ?? spec.format) === "fixed") return read(spec);
  const matchRequested = createColumnMatcher(spec);
  const otherNames = new Set(partitions.map(({ name }) => name).filter((name) => matchRequested(name).length === 0));
  const otherColumns = spec.everyColumn ? [...otherNames].map((name) => ({ name, aliases: [] })) : [];
  const fileSpec: ReadSpec = { ...spec, columns: [...spec.columns, ...otherColumns] };
  const table = await read(fileSpec);

  const match = createColumnMatcher(fileSpec);
  const isUnfilled = (index: number): boolean =>
    table.columns[index]?.position === null && !fileSpec.columns[index]?.path;
  const filled = new Map(
    partitions.flatMap((partition) =>
      match(partition.name)
        .filter(isUnfilled)
        .map((index) => [index, partition] as const),
    ),
  );
  // An empty file has no header, and is compatible with any layout.
  if (filled.size === 0 || table.header.length === 0) return table;
  const parts: Part[] = [];
  for (const part of table.parts) parts.push(await fillPart(part, table.columns.length, filled, context));
  const header = [...table.header];
  const columns = [...table.columns];
  for (const [index, { name }] of filled)
    columns[index] = { name: columns[index]?.name ?? name, presence: "present", position: header.push(name) - 1 };
  return { ...table, columns, header, parts };
}
