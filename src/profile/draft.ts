// Renders a profile's rules as a ruleset, whose comments give the evidence.

import type { ColumnProfile, DraftRule, Profile, ProfileJob } from "../engine/profile-job.ts";
import { formatCount, formatNumber } from "../lib/format.ts";
import { formatRuleset, type Path } from "../rules/ruleset-writer.ts";
import { isDraftable } from "./column.ts";

const formatQuotedList = (values: string[]): string => values.map((value) => JSON.stringify(value)).join(", ");
const toWarning = (settings: object): object => ({ ...settings, severity: "warning" });

const isTableRule = ({ kind }: DraftRule): boolean => kind === "grain" || kind === "determines";

/** The percentage is rounded down, so that 100% means no exception. */
function formatSupport({ checked, exceptions }: DraftRule): string {
  if (exceptions === 0) return `100% of ${formatCount(checked, "row")}`;
  const percentage = formatNumber(Math.floor((1000 * (checked - exceptions)) / checked) / 10);
  return `${percentage}% of ${formatCount(checked, "row")}, ${formatCount(exceptions, "exception")}`;
}

function draftColumnCheck({ kind, value, exceptions }: DraftRule): unknown {
  const settings = kind === "template" ? { use: value } : value === null ? {} : { value };
  if (exceptions > 0) return toWarning(settings);
  return kind === "template" ? settings : (value ?? true);
}

function draftColumn({ format, missingWords, sensitive }: ColumnProfile, rules: DraftRule[]): Record<string, unknown> {
  const { type, ...checks } = Object.fromEntries(rules.map((rule) => [rule.kind, draftColumnCheck(rule)]));
  return {
    type,
    format: format ?? undefined,
    missing: missingWords.length > 0 ? missingWords : undefined,
    ...checks,
    sensitive: sensitive ? true : undefined,
  };
}

function draftTableRule({ id, kind, columns, exceptions }: DraftRule): object {
  if (kind === "grain") return exceptions > 0 ? toWarning({ id, grain: columns }) : { id, grain: columns };
  const determines = { from: columns.slice(0, -1), to: columns.slice(-1) };
  return toWarning({ id, determines, flag: "minority", missing: "skip" });
}

/** Checks with the same support share one line. */
function buildSupportComments(rules: DraftRule[]): string[] {
  return [...Map.groupBy(rules, formatSupport)].map(
    ([support, group]) => `Support of ${group.map(({ kind }) => kind).join(", ")}: ${support}.`,
  );
}

function buildColumnComments({ distinct, missing, range, type, common, sensitive, doubt }: ColumnProfile): string[] {
  const examples = formatQuotedList(
    common
      .slice(0, 3)
      .map(({ value }) => value)
      .filter((value) => value.length <= 30),
  );
  const span = type !== "text" && range ? `, from ${range.min} to ${range.max}` : examples && `, such as ${examples}`;
  const sentences = [
    `${formatCount(distinct, "value")}${span}.`,
    missing > 0 && `Missing in ${formatCount(missing, "row")}.`,
    sensitive && `Sensitive. ${sensitive}`,
  ];
  return [sentences.filter(Boolean).join(" "), ...(doubt ? [`Check this. ${doubt}`] : [])];
}

function draftInput(
  { decimal, thousands, rowCount }: Profile,
  { data, read, parseOptions }: ProfileJob,
): object | undefined {
  const input = {
    format: data.format ?? read.format,
    charset: data.charset ?? read.charset,
    delimiter: read.delimiter,
    sheet: read.sheet,
    header: read.header,
    widths: read.widths,
    record_length: read.recordLength,
    trim: parseOptions.trim || undefined,
    decimal: decimal === "." ? undefined : decimal,
    thousands: thousands ?? undefined,
    accounting: parseOptions.accounting,
    overpunch: parseOptions.overpunch,
    timezone: parseOptions.timezone === "UTC" ? undefined : parseOptions.timezone,
    allow_empty: rowCount === 0 || undefined,
  };
  return Object.values(input).some((value) => value !== undefined) ? input : undefined;
}

export function draftRuleset(profile: Profile, job: ProfileJob): string {
  const columns = profile.columns.filter(isDraftable);
  const rules = profile.rules.filter(isTableRule);
  const checksByColumn = Map.groupBy(
    profile.rules.filter((rule) => !isTableRule(rule)),
    (rule) => rule.columns[0],
  );
  const getChecks = ({ name }: ColumnProfile): DraftRule[] => checksByColumn.get(name) ?? [];
  const drafted = new Map(
    columns.map((column): [string, Record<string, unknown>] => {
      const { aliases, at, path } = job.read.columns.find(({ name }) => name === column.name) ?? {};
      return [
        column.name,
        { at, path, aliases: aliases?.length ? aliases : undefined, ...draftColumn(column, getChecks(column)) },
      ];
    }),
  );
  const comments = [
    ...columns.map((column): [Path, string[]] => [
      ["columns", column.name],
      [...buildColumnComments(column), ...buildSupportComments(getChecks(column))],
    ]),
    ...rules.map((rule, index): [Path, string[]] => [["rules", index], [`Support: ${formatSupport(rule)}.`]]),
  ];
  const key = rules.find(({ kind }) => kind === "grain");
  if (key) comments.push([["key"], ["What a row is about. Anomalies are recognised by it from one run to the next."]]);

  const nameless = profile.columns.filter((column) => !columns.includes(column)).map(({ name }) => name);
  const headerComments = [
    `A draft from a profile of ${formatCount(profile.rowCount, "row")}. What held for them may be chance: keep what must be true.`,
    "A check that some of them break is a warning.",
    ...(profile.unreadableRows > 0
      ? [`Too many or too few cells, which fails a run: ${formatCount(profile.unreadableRows, "row")}.`]
      : []),
    ...(nameless.length > 0
      ? [`Left out, for want of a name of their own in the header: ${formatQuotedList(nameless)}.`]
      : []),
    ...profile.notes,
  ];
  const ruleset = {
    key: key?.columns,
    input: draftInput(profile, job),
    columns: drafted,
    rules: rules.length > 0 ? rules.map(draftTableRule) : undefined,
  };
  return formatRuleset(ruleset, [[[], headerComments], ...comments]);
}
