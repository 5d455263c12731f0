// Compiles `compare` to one rule for each way in which a table can differ from its copy.
import { foldName } from "../../lib/fold-name.ts";
import { quoteIdentifier } from "../../lib/quote.ts";
import { DATA } from "../../model/outline.ts";
import type { Catalog } from "../catalog.ts";
import { buildKeyQuery, listPairFields } from "../comparison.ts";
import { RulesetError } from "../diagnostics.ts";
import { describeFieldValues } from "../phrase.ts";
import type { ComparedPair, Comparison, JoinPair } from "../plan.ts";
import type { CheckDraft } from "../rule-list.ts";
import type { RuleSource } from "../schema.ts";
import { compileExpression } from "../scope.ts";
import { isNumber } from "../value-type.ts";
import type { RuleKind } from "./check.ts";
import { buildGrainCheck, formatFieldLabels } from "./grain.ts";

type CompareSource = NonNullable<RuleSource["compare"]>;

/** A column that the copy does not declare takes the aliases, path and missing values of the data's column. */
function resolvePair(catalog: Catalog, table: string, ourName: string, theirName = ourName): JoinPair {
  const ours = catalog.resolveField(DATA, ourName);
  const { knownColumns, missing } = catalog.getTable(table);
  if (knownColumns || catalog.hasColumn(table, theirName))
    return { ours, theirs: catalog.resolveField(table, theirName) };
  const { origin, missing: ourMissing } = catalog.getField(ours);
  const column =
    "cell" in origin && ourName === theirName ? catalog.getTable(DATA).plan.read.columns[origin.cell] : undefined;
  const aliases = column?.aliases.filter((alias) => !catalog.hasColumn(table, alias)) ?? [];
  return {
    ours,
    theirs: catalog.addField(
      table,
      theirName,
      { missing: [...missing, ...ourMissing] },
      { aliases, path: column?.path },
    ),
  };
}

const resolvePairs = (catalog: Catalog, table: string, source: CompareSource["on"] = []): JoinPair[] =>
  Array.isArray(source)
    ? source.map((name) => resolvePair(catalog, table, name))
    : Object.entries(source).map(([ours, theirs]) => resolvePair(catalog, table, ours, theirs));

async function compileBounds(catalog: Catalog, field: number, tolerance: string): Promise<ComparedPair["bounds"]> {
  const { name, type } = catalog.getField(field);
  const isClockTime = type.name === "timestamp" || type.name === "time";
  if (!isNumber(type) && !isClockTime && type.name !== "date")
    throw new RulesetError(`A tolerance is for a number, date or time. Give ${name} such a \`type\`.`, name);
  const [pattern, example] = isClockTime
    ? [/^\d+(?:\.\d+)? ?[a-z]+$/i, "a duration such as 2 seconds"]
    : type.name === "date"
      ? [/^\d+$/, "a whole number of days"]
      : [/^\d*\.?\d+(?:e-?\d+)?$/i, "a number such as 0.01"];
  if (!pattern.test(tolerance))
    throw new RulesetError(`The tolerance of ${name} must be ${example}, not "${tolerance}".`, tolerance);
  const compileBound = (operator: string) =>
    compileExpression(
      catalog,
      DATA,
      `${quoteIdentifier(name)} ${operator} ${isClockTime ? `INTERVAL '${tolerance}'` : tolerance}`,
    );
  return [await compileBound("-"), await compileBound("+")];
}

async function resolveComparison(catalog: Catalog, source: CompareSource): Promise<Comparison> {
  if (!source.table) throw new RulesetError("compare needs a `table`.");
  const [data, other] = [catalog.getTable(DATA), catalog.getTable(source.table)];
  const table = other.plan.name;
  if (other.plan.role !== "side")
    throw new RulesetError(`compare needs another table, with no \`each\`, and ${table} is not one.`, source.table);
  const isByWholeRow = String(source.on) === "*";
  const keyNames = data.plan.key.map((field) => catalog.getField(field).name);
  const on = isByWholeRow ? [] : resolvePairs(catalog, table, source.on ?? keyNames);
  if (!isByWholeRow && on.length === 0)
    throw new RulesetError('compare matches rows by `on` or the `key`, and has neither. `on: "*"` matches whole rows.');
  const excludedNames = (source.exclude ?? []).map(foldName);
  const isExcluded = (field: number): boolean => excludedNames.includes(foldName(catalog.getField(field).name));
  const pairs: ComparedPair[] = resolvePairs(catalog, table, source.columns).filter(({ ours }) => !isExcluded(ours));
  if (source.columns && pairs.length === 0) throw new RulesetError("`columns` leaves no column to compare.", "columns");
  for (const [name, tolerance] of Object.entries(source.tolerance ?? {})) {
    const field = catalog.resolveField(DATA, name);
    const isKey = isByWholeRow || on.some(({ ours }) => ours === field);
    if (!source.columns && !isKey && !isExcluded(field)) pairs.push(resolvePair(catalog, table, name));
    const pair = isKey ? undefined : pairs.find(({ ours }) => ours === field);
    if (!pair)
      throw new RulesetError(`${name} has a tolerance, but is ${isKey ? "matched exactly" : "not compared"}.`, name);
    pair.bounds = await compileBounds(catalog, field, tolerance);
  }
  if (source.columns) return isByWholeRow ? { table, on: pairs, pairs: [] } : { table, on, pairs };
  for (const { plan } of [data, other]) plan.read.everyColumn = true;
  return { table, on, pairs, shared: { excludedNames, ourMissing: data.missing, theirMissing: other.missing } };
}

export const compare: RuleKind = {
  supportedOptions: [],
  async draft({ catalog, source, settings }) {
    if (settings.table !== DATA) throw new RulesetError("A `compare` rule belongs among the ruleset's own rules.");
    const comparison = await resolveComparison(catalog, source.compare ?? {});
    const { table, on, pairs } = comparison;
    const isByWholeRow = String(source.compare?.on) === "*";
    const keyFields = on.map(({ ours }) => ours);
    const keyText = isByWholeRow ? "values" : formatFieldLabels(catalog, keyFields);
    const rowText = isByWholeRow ? ["This row"] : ["The row with ", ...describeFieldValues(catalog, keyFields, "")];
    const checkedFields = listPairFields(on);
    const matching = isByWholeRow ? comparison : { table, on, pairs: [] };
    const drafts: CheckDraft[] = [
      {
        part: { name: "missing" },
        check: { kind: "compare", aspect: "missing", ...matching },
        checkedFields,
        defaultMessage: [...rowText, ` is not in ${table}.`],
        heading: `A row is missing from ${table}`,
        description: `Each row has one with the same ${keyText} in ${table}.`,
      },
      {
        // These rows are not in the data, so no option that reads a row applies.
        part: {
          name: "extra",
          settings: { guards: [], message: null, link: null, ownerBy: null, evidence: [], fix: [] },
        },
        check: { kind: "sql", query: buildKeyQuery(catalog.fields, matching), comparison: matching },
        checkedFields,
        defaultMessage: [`A row of ${table} is not in the checked table.`],
        heading: `A row is only in ${table}`,
        description: `Each row of ${table} has one with the same ${keyText} in the checked table.`,
      },
    ];
    if (isByWholeRow) return drafts;
    return [
      ...drafts,
      {
        part: { name: "mismatch" },
        check: { kind: "compare", aspect: "mismatch", ...comparison },
        checkedFields: listPairFields([...on, ...pairs]),
        defaultMessage: [...rowText, ` is different in ${table}.`],
        heading: `A row has different values in ${table}`,
        description: `Each row has the same values as the one with its ${keyText} in ${table}.`,
      },
      { ...buildGrainCheck(catalog, keyFields, false), part: { name: "duplicate", kind: "grain" } },
      {
        part: { name: "duplicate_in_copy" },
        check: { kind: "compare", aspect: "duplicate", ...matching },
        checkedFields,
        defaultMessage: [...rowText, ` is in ${table} more than once.`],
        heading: `More than one row of ${table} has the same ${keyText}`,
        description: `No row matches more than one row of ${table} by ${keyText}.`,
      },
    ];
  },
};
