// Flags that several subcommands share.
import { type Command, InvalidArgumentError, Option } from "commander";
import { type Format, formats, type SourceReference } from "../../model/table.ts";
import { createUsageError } from "../errors.ts";

export type Pairs = Record<string, string>;

function parsePair(text: string): [name: string, value: string] {
  const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined) throw new InvalidArgumentError("Write it as NAME=VALUE.");
  return [name, value];
}

export function collectPairs(text: string, previous: Pairs = {}): Pairs {
  const [name, value] = parsePair(text);
  if (Object.hasOwn(previous, name)) throw new InvalidArgumentError(`"${name}" is given twice.`);
  return { ...previous, [name]: value };
}

function collectParameters(text: string, previous: Record<string, string | string[]> = {}) {
  const [name, value] = parsePair(text);
  return { ...previous, [name]: Object.hasOwn(previous, name) ? [previous[name] ?? [], value].flat() : value };
}

export const collectValues = (text: string, previous: string[] = []): string[] => [...previous, text];

export function collectCommaList(text: string, previous: string[] = []): string[] {
  const items = text.split(",").map((item) => item.trim());
  if (items.includes("")) throw new InvalidArgumentError("A name is empty.");
  return [...previous, ...items];
}

export function parseWholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}

export const parseCountOrAll = (text: string): number =>
  text === "all" ? Number.POSITIVE_INFINITY : parseWholeNumber(text);

export interface SourceFlags {
  format?: Format;
  charset?: string;
  connection?: string;
  fromTable?: string;
  fromQuery?: string;
  fromPath?: string;
}

export const FILE_HELP = "the data, or - for standard input";

export const withSourceFlags = (command: Command): Command =>
  command
    .optionsGroup("Input:")
    .addOption(
      new Option("--format <format>", "override the format from the ruleset or the file extension").choices(formats),
    )
    .option("--charset <name>", "such as windows-1252")
    .option("--connection <name>", "read from ASSAY_CONNECTION_<NAME> instead of a file, with one of:")
    .option("--from-table <table>", "a table of that database")
    .option("--from-query <sql>", "a query on that database")
    .option("--from-path <path>", "a file, glob or prefix under its root");

export function parseSourceFlags(flags: SourceFlags, file: string | undefined): SourceReference | undefined {
  const { connection, fromTable: table, fromQuery: query, fromPath: path } = flags;
  if (connection === undefined) {
    if ((table ?? query ?? path) !== undefined)
      throw createUsageError("Name the source's connection with --connection.");
    return undefined;
  }
  if (file !== undefined) throw createUsageError("Give a file or --connection, not both.");
  return { connection, table, query, path };
}

export interface ReportFlags {
  json?: true;
  report?: string[];
  show: number;
  progress?: true;
}

export interface RunFlags extends SourceFlags, ReportFlags {
  table?: Pairs;
  param?: Record<string, string | string[]>;
  map?: Pairs;
  asOf?: string;
  tags?: string[];
}

export const withRunFlags = (command: Command): Command =>
  withSourceFlags(command.argument("[file]", `${FILE_HELP}; without it, the ruleset's own source`))
    .option("--table <name=file>", "another table that the ruleset declares", collectPairs)
    .option("--param <name=value>", "set a parameter; repeat it for a list", collectParameters)
    .option("--map <theirs=ours>", "map an input column to a column of the ruleset", collectPairs)
    .option("--as-of <date>", "set $today")
    .option("--tags <tags>", "run only rules with one of these comma-separated tags", collectCommaList)
    .optionsGroup("Report:")
    .option("--show <count>", "anomalies to print for each rule, or all", parseCountOrAll, 5)
    .option("--json", "print the whole result as JSON instead")
    .option("--report <file>", "also write a .json, .xml (JUnit) or .xlsx report", collectValues)
    .option("--progress", "show progress even when standard error is not a terminal");
