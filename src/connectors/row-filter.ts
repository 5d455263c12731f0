// Translates a `RowFilter` to SQL, for every database connector.
import type { RowFilter, RowGrouping, RowSelection, SourceMeasurements, ValueMatch } from "../model/row-filter.ts";
import type { FoundColumn, SourceType } from "../model/table.ts";
import { type Comparison, createComparison, type FilterDialect, hasOffset } from "./row-comparison.ts";

export interface FilteredSource {
  dialect: FilterDialect;
  /** A whole SELECT statement, which returns `columnCount` columns. */
  query: string;
  columnCount: number;
  /** The result of matching its header, with source types. */
  columns: FoundColumn[];
  /** Runs a query in the read's snapshot, and returns its first row. */
  fetchRow(sql: string): Promise<unknown[]>;
  /**
   * Runs a query that has the source's columns, and returns the text of `columns` in each row. A database that would run
   * a correlated subquery once per row provides it, and is sent the groups' values as literals.
   */
  fetchCells?(sql: string): Promise<(string | null)[][]>;
}

interface SourceColumn {
  name: string;
  type: SourceType;
}

/** A condition on the alias `source`. `negation` is also true where the condition is unknown. */
interface Condition {
  sql: string;
  negation: string;
}

/** With more seed rows, their values would exceed the length of a filter. */
const MAX_FETCHED_SEED_ROWS = 100_000;
const LATEST_TIME = "9999-12-31T00:00:00Z";

function formatTime(instant: string, type: SourceType, timezone: string): string {
  const time = Temporal.Instant.from(instant).toZonedDateTimeISO(hasOffset(type) ? "UTC" : timezone);
  if (type.kind === "date") return time.toPlainDate().toString();
  return time.toPlainDateTime().toString({ smallestUnit: "second" }).replace("T", " ");
}

/** Returns undefined for a time before the year 1, and for a date with a zero month or day. */
function parseTime(text: string, type: SourceType, timezone: string): string | undefined {
  if (/^(?:infinity|\+?\d{5})/.test(text)) return LATEST_TIME;
  if (!/^\d{4}-(?!00)\d\d-(?!00)/.test(text) || text.endsWith("BC")) return undefined;
  const time = text.replace(/(\.\d{9})\d+/, "$1");
  if (hasOffset(type)) return Temporal.Instant.from(time).toString();
  return Temporal.PlainDateTime.from(time).toZonedDateTime(timezone).toInstant().toString();
}

class FilterBuilder {
  readonly from: string;
  readonly timeColumn: SourceColumn | undefined;
  /** By index. A column that the source lacks or cannot compare has no entry. */
  readonly comparisons = new Map<number, Comparison & SourceColumn>();
  readonly #dialect: FilterDialect;
  readonly #filter: RowFilter;

  constructor({ dialect, query, columnCount, columns }: FilteredSource, filter: RowFilter) {
    const findColumn = (index = -1): SourceColumn | undefined => {
      const { position, presence, sourceType: type } = columns[index] ?? {};
      return presence === "present" && type ? { name: `c${position}`, type } : undefined;
    };
    this.from = dialect.buildSource(
      query,
      Array.from({ length: columnCount }, (_, index) => `c${index}`),
    );
    const timeColumn = findColumn(filter.time?.column);
    this.timeColumn = ["date", "timestamp"].includes(timeColumn?.type.kind ?? "") ? timeColumn : undefined;
    for (const filterColumn of filter.columns) {
      const column = findColumn(filterColumn.index);
      const comparison = column && createComparison(dialect, filterColumn, column.type);
      if (comparison) this.comparisons.set(filterColumn.index, { ...column, ...comparison });
    }
    this.#dialect = dialect;
    this.#filter = filter;
  }

  /** Columns are matched separately, and those that cannot be compared are ignored. Both only add rows. */
  buildMatch({ columns, tuples }: ValueMatch): string {
    const conditions = columns.flatMap((index, position) => {
      const column = this.comparisons.get(index);
      const texts = tuples.map((tuple) => tuple[position] ?? null);
      const isMissingAmbiguous = texts.includes(null) && this.#hasMissingMarkers(index);
      return column && !isMissingAmbiguous ? column.buildIsAmong(column.name, texts) : [];
    });
    return tuples.length === 0 ? "false" : `(${conditions.join(" AND ") || "true"})`;
  }

  /** The condition of the seed rows, which are those that the selection names directly. */
  buildSeedCondition({ since, keys, values }: RowSelection): string {
    const conditions = [keys, ...values].map((match) => this.buildMatch(match));
    if (since === undefined) return conditions.join(" OR ");
    if (!this.timeColumn) return "true";
    const { name, type } = this.timeColumn;
    const bound = formatTime(since, type, this.#filter.time?.timezone ?? "UTC");
    return [this.#dialect.buildIsSince(name, bound, type), `${name} IS NULL`, ...conditions].join(" OR ");
  }

  #hasMissingMarkers(index: number): boolean {
    return this.#filter.columns.some((column) => column.index === index && column.hasMissingMarkers);
  }

  /** A missing marker is in one group with every other missing value, so its column cannot be compared. */
  listComparedColumns({ columns, matchesMissing }: RowGrouping): number[] {
    return columns.filter((index) => !(matchesMissing && this.#hasMissingMarkers(index)));
  }

  #buildGroupConditions(grouping: RowGrouping): Condition[] {
    const { matchesMissing } = grouping;
    const columns = this.listComparedColumns(grouping).flatMap((index) => this.comparisons.get(index) ?? []);
    const equalities = columns.map(
      (column) =>
        `${column.buildStoredValue(`source.${column.name}`)} = ${column.buildSearchedValue(`seed.${column.name}`)}`,
    );
    const hasEqualSeed = `EXISTS (SELECT 1 FROM assay_seed AS seed WHERE ${equalities.join(" AND ") || "true"})`;
    const conditions = [{ sql: hasEqualSeed, negation: `NOT ${hasEqualSeed}` }];
    // A comparison of NULLs is no equijoin, so a seed row with a NULL selects all the rows that have it in that column.
    for (const column of columns.filter(({ hasLossyNulls }) => matchesMissing || hasLossyNulls)) {
      const isGrouped = matchesMissing ? "true" : `seed.${column.name} IS NOT NULL`;
      const isSeedNull = `${column.buildSearchedValue(`seed.${column.name}`)} IS NULL AND ${isGrouped}`;
      const isNull = `${column.buildStoredValue(`source.${column.name}`)} IS NULL`;
      const sql = `(EXISTS (SELECT 1 FROM assay_seed AS seed WHERE ${isSeedNull}) AND ${isNull})`;
      conditions.push({ sql, negation: `NOT ${sql}` });
    }
    return conditions;
  }

  /** The branches of a union exclude each other, because removing duplicates would also hide identical rows. */
  buildRowsQuery(seedCondition: string, groupings: RowGrouping[]): string {
    const buildSelect = (where: string) => `SELECT * FROM ${this.from} WHERE ${where}`;
    const conditions = groupings.flatMap((grouping) => this.#buildGroupConditions(grouping));
    const branches = conditions.map(({ sql }, index) => {
      const exclusions = conditions.slice(0, index).map(({ negation }) => negation);
      return buildSelect([sql, `(${seedCondition}) IS NOT TRUE`, ...exclusions].join(" AND "));
    });
    const rowsQuery = this.#dialect.hasIndexes
      ? ["SELECT * FROM assay_seed", ...branches].join(" UNION ALL ")
      : buildSelect([seedCondition, ...conditions.map(({ sql }) => sql)].join(" OR "));
    // The prefix keeps the name from hiding a table of the source.
    return `WITH assay_seed AS (${buildSelect(seedCondition)}) ${rowsQuery}`;
  }

  /** Counting is a scan of the source, which a key of one column can prove unnecessary. */
  buildRowCount({ keys, requiresRowCount }: RowSelection): string {
    const rowCount = `(SELECT count(*) FROM ${this.from})`;
    const texts = new Set(keys.tuples.map(([text]) => text));
    const column = keys.columns.length === 1 ? this.comparisons.get(keys.columns[0] as number) : undefined;
    if (requiresRowCount || !column || !this.#dialect.hasIndexes) return rowCount;
    const foundCount = `SELECT count(DISTINCT ${column.buildSearchedValue(column.name)}) FROM ${this.from} WHERE ${this.buildMatch(keys)}`;
    return `CASE WHEN (${foundCount}) < ${texts.size} THEN ${rowCount} END`;
  }
}

/** Replaces the groupings with the values that the seed rows have. Returns undefined if there are too many. */
async function resolveGroupings(
  { dialect, fetchCells }: FilteredSource,
  builder: FilterBuilder,
  selection: RowSelection | undefined,
): Promise<RowSelection | undefined> {
  if (!fetchCells || !selection?.groupings.length) return selection;
  const condition = builder.buildSeedCondition(selection);
  if (condition.length > dialect.maxFilterCharacters) return undefined;
  const rows = await fetchCells(`SELECT * FROM ${builder.from} WHERE ${condition} LIMIT ${MAX_FETCHED_SEED_ROWS}`);
  if (rows.length === MAX_FETCHED_SEED_ROWS) return undefined;
  const matches = selection.groupings.map((grouping): ValueMatch => {
    const columns = builder.listComparedColumns(grouping);
    const tuples = rows.map((row) => columns.map((index) => row[index] ?? null));
    return { columns, tuples: grouping.matchesMissing ? tuples : tuples.filter((tuple) => !tuple.includes(null)) };
  });
  return { ...selection, values: [...selection.values, ...matches], groupings: [] };
}

/** Returns the query to read in place of `source.query`, with the same columns in the same order. */
export async function applyRowFilter(
  source: FilteredSource,
  filter: RowFilter,
): Promise<{ query: string; measurements: SourceMeasurements }> {
  const { dialect } = source;
  const builder = new FilterBuilder(source, filter);
  const { from, timeColumn } = builder;
  const requested = await resolveGroupings(source, builder, filter.selection);
  const requestedCondition = requested ? builder.buildSeedCondition(requested) : "true";
  const selection = requestedCondition.length <= dialect.maxFilterCharacters ? requested : undefined;
  const seedCondition = selection ? requestedCondition : "true";

  // Only the seed rows can have changed in a column that was normalised. A read without `since` needs no result.
  const measuresColumns = dialect.hasIndexes && (!filter.selection || filter.selection.since !== undefined);
  const normalizationTests = filter.columns.flatMap(({ index, isNormalized }) => {
    const column = builder.comparisons.get(index);
    if (!column?.buildIsUnnormalized || !measuresColumns) return [];
    const test = column.buildIsUnnormalized(column.name);
    // A LIMIT ends a scan early, but would also make the planner prefer a scan to the seed condition's indexes.
    const restriction = isNormalized ? `(${seedCondition}) AND ${test}` : `${test} LIMIT 1`;
    return [{ index, sql: `(SELECT count(*) FROM (SELECT 1 FROM ${from} WHERE ${restriction}) found)` }];
  });
  const selected = [
    selection ? builder.buildRowCount(selection) : filter.selection ? `(SELECT count(*) FROM ${from})` : "NULL",
    timeColumn ? `(SELECT ${dialect.buildText(`max(${timeColumn.name})`, timeColumn.type.name)} FROM ${from})` : "NULL",
    ...normalizationTests.map(({ sql }) => sql),
  ];
  const [rowCount, maxTime, ...unnormalizedCounts] = await source.fetchRow(`SELECT ${selected.join(", ")}`);
  return {
    query: selection ? builder.buildRowsQuery(seedCondition, selection.groupings) : source.query,
    measurements: {
      rowCount: rowCount === null ? undefined : Number(rowCount),
      maxTime:
        timeColumn && typeof maxTime === "string"
          ? parseTime(maxTime, timeColumn.type, filter.time?.timezone ?? "UTC")
          : undefined,
      normalizedColumns: normalizationTests.flatMap(({ index }, position) =>
        Number(unnormalizedCounts[position]) === 0 ? index : [],
      ),
    },
  };
}
