// Measures a monitor's metrics from the columns that the run's scan retained.
import { formatNumber } from "../../../lib/format.ts";
import { toZonedDateTime } from "../../../lib/time-zones.ts";
import {
  MAX_OBSERVATIONS,
  MAX_SEGMENTS,
  MAX_VOLUME_OBSERVATIONS,
  type Measurement,
  type MetricKey,
  type MetricSet,
  MONITOR_RULES,
  PERIOD_MS,
  type RunMetrics,
} from "../../../model/monitor.ts";
import type { Table } from "../../../model/table.ts";
import { TIMESTAMP } from "../../../rules/value-type.ts";
import { fetchAllRows, type QueryBackend, toNullableText } from "../../backends/query-backend.ts";
import { buildAndSql, buildIfSql } from "../../compile/sql/sql-builder.ts";
import type { View } from "../../compile/sql/view.ts";
import type { CheckJob } from "../../job.ts";
import { type MonitorColumns, type MonitoredColumn, truncateLabel } from "./columns.ts";

/** Above this many rows, distinct values are estimated. */
const MAX_EXACT_ROWS = 50_000;
const MAX_CATEGORIES = 20;
/** A column is an identifier if this share of its values differ. */
const IDENTIFIER_SHARE = 0.7;
const MIN_TIME = Date.parse("0001-01-01");
const MIN_SAMPLE_SIZE = 5;
/** How many periods without rows are observed after the data has ended. */
const MAX_TRAILING_PERIODS = 30;
const INCREMENTAL_REASON = "An incremental run reads only some rows. The next full run measures them all.";
const SENSITIVE_REASON = "It reads a column that has been marked sensitive.";

export interface MeasurementInputs {
  job: Pick<CheckJob, "asOf" | "now">;
  prepared: MonitorColumns;
  data: Table;
  rowCount: number;
}

type Group = { keys: unknown[]; get(aggregate: string): unknown; getNumber(aggregate: string): number };

const ROW_COUNT = "count(*)";
const countMissing = ({ isMissing }: MonitoredColumn): string => `count(${buildIfSql(isMissing, "1")})`;

class MetricReader {
  readonly #view: View;
  readonly #backend: QueryBackend;
  readonly #inputs: MeasurementInputs;
  readonly #prepared: MonitorColumns;
  readonly #time: number;
  readonly #localTime: number;
  /** For an incremental run: the wall-clock time from which it has read every row. */
  readonly #completeSince: number | undefined;
  readonly #sets = new Map<number | null, MetricSet["metrics"]>();
  readonly #omissions: RunMetrics["omissions"] = {};

  constructor(view: View, backend: QueryBackend, inputs: MeasurementInputs) {
    this.#view = view;
    this.#backend = backend;
    this.#inputs = inputs;
    this.#prepared = inputs.prepared;
    const { asOf = "", now } = inputs.job;
    this.#time = Date.parse(asOf) || Date.parse(now);
    const { offsetNanoseconds } = toZonedDateTime(new Date(this.#time), inputs.prepared.settings.timezone);
    // An `asOf` without a time is a wall-clock date already.
    this.#localTime = this.#time + (/^[\d-]+$/.test(asOf) ? 0 : offsetNanoseconds / 1e6);
    const since = view.table.read.rowFilter?.selection?.since;
    this.#completeSince = since ? Date.parse(since) + offsetNanoseconds / 1e6 : undefined;
  }

  async #query(aggregates: string[], groupBy: string[] = [], conditions: string[] = [], limit = ""): Promise<Group[]> {
    const columns = [...new Set([ROW_COUNT, ...aggregates])];
    const where = buildAndSql([this.#prepared.isIncluded, ...conditions]);
    const sql = this.#view.frame.select([...groupBy, ...columns], { where, groupBy }) + limit;
    const indexes = new Map(columns.map((column, index) => [column, groupBy.length + index]));
    return (await fetchAllRows(this.#backend, sql)).map((row) => {
      const get = (aggregate: string): unknown => row[indexes.get(aggregate) as number];
      return { keys: row.slice(0, groupBy.length), get, getNumber: (aggregate) => Number(get(aggregate)) };
    });
  }

  #add(localTime: number | null, key: Pick<MetricKey, "metric"> & Partial<MetricKey>, measurement: Measurement): void {
    const fullKey = { column: null, segment: null, category: null, ...key };
    this.#sets.getOrInsert(localTime, []).push([fullKey, measurement]);
  }

  #countDistinct({ value }: MonitoredColumn): string {
    const isExact = this.#inputs.rowCount <= MAX_EXACT_ROWS;
    return isExact ? `count(DISTINCT ${value})` : this.#view.sql.dialect.estimateDistinct(value);
  }

  /** A date more than a day ahead is a plan or a typing error, and must not make stale data look fresh. */
  #selectNewest(time: string): string {
    const limit = new Date(this.#time + PERIOD_MS.day).toISOString().replace("T", " ").slice(0, 19);
    return this.#view.sql.asText(`max(${buildIfSql(`${time} < TIMESTAMP '${limit}'`, time)})`, TIMESTAMP);
  }

  #addFreshness(group: Group, segment: MetricKey["segment"]): void {
    for (const { label, sql, isDate } of this.#prepared.times) {
      const newest = toNullableText(group.get(this.#selectNewest(sql)));
      if (newest === null) continue;
      const newestTime = Date.parse(`${newest.slice(0, 19).replace(" ", "T")}Z`);
      const ageMs = (isDate ? this.#localTime : this.#time) - newestTime;
      const measurement = { value: Math.max(0, Math.round(ageMs / 1000)), sampleSize: group.getNumber(ROW_COUNT) };
      this.#add(null, { metric: "freshness", column: label, segment }, measurement);
    }
  }

  #addCounts(localTime: number | null, group: Group, columns: MonitoredColumn[], segment: MetricKey["segment"]): void {
    const sampleSize = group.getNumber(ROW_COUNT);
    this.#add(localTime, { metric: "row_count", segment }, { value: sampleSize, sampleSize });
    for (const column of sampleSize > 0 ? columns : []) {
      const value = group.getNumber(countMissing(column)) / sampleSize;
      this.#add(localTime, { metric: "missing_ratio", column: column.label, segment }, { value, sampleSize });
    }
  }

  #addValueMetrics(localTime: number | null, group: Group, column: MonitoredColumn, isIdentifier: boolean): void {
    const sampleSize = group.getNumber(`count(${column.value})`);
    if (sampleSize < MIN_SAMPLE_SIZE) return;
    const add = (metric: MetricKey["metric"], value: number, fields = {}) =>
      this.#add(localTime, { metric, column: column.label }, { value, sampleSize, ...fields });
    add("distinct_count", Math.min(sampleSize, group.getNumber(this.#countDistinct(column))));
    if (!column.number || isIdentifier) return;
    const spread = group.getNumber(`stddev_pop(${column.number})`);
    add("mean", group.getNumber(`avg(${column.number})`), { spread });
    add("spread", spread);
  }

  /** Returns undefined if each run is one observation. Otherwise it adds each period's row count. */
  async #findPeriods() {
    const { periodStart: sql } = this.#prepared;
    const { period } = this.#prepared.settings;
    if (!sql || !period) return undefined;
    const [unitMs, step] = period === "week" ? [PERIOD_MS.day, 7] : [PERIOD_MS[period], 1];
    const lastWholeStart = Math.floor(this.#localTime / unitMs) - step;
    const order = ` ORDER BY 1 DESC LIMIT ${MAX_VOLUME_OBSERVATIONS}`;
    const earliest = Math.ceil((this.#completeSince ?? MIN_TIME) / unitMs);
    const groups = await this.#query([], [sql], [`${sql} BETWEEN ${earliest} AND ${lastWholeStart}`], order);
    const counts = new Map(groups.map((group) => [Number(group.keys[0]), group.getNumber(ROW_COUNT)]));
    const newest = Math.max(...counts.keys());
    const last = newest + step * Math.floor((lastWholeStart - newest) / step);
    const first = Math.min(...counts.keys().filter((start) => start > newest - step * MAX_VOLUME_OBSERVATIONS));
    for (let start = first; start <= last; start += step) {
      if (start > newest) start = Math.max(start, last - step * (MAX_TRAILING_PERIODS - 1));
      const rowCount = counts.get(start) ?? 0;
      this.#add(start * unitMs, { metric: "row_count" }, { value: rowCount, sampleSize: rowCount });
    }
    const condition =
      counts.size > 0
        ? `${sql} BETWEEN ${Math.max(first, newest - step * (MAX_OBSERVATIONS - 1))} AND ${newest}`
        : "false";
    return { sql, unitMs, condition };
  }

  async read(): Promise<RunMetrics> {
    const { data } = this.#inputs;
    const { segment, times } = this.#prepared;
    const columns = this.#prepared.columns.filter(({ cell }) => data.columns[cell ?? -1]?.presence !== "absent");
    const newest = times.map(({ sql }) => this.#selectNewest(sql));
    const sizeAggregates = columns.flatMap((column) => [`count(${column.value})`, this.#countDistinct(column)]);
    const moments = columns.flatMap(({ number }) => (number ? [`avg(${number})`, `stddev_pop(${number})`] : []));
    const columnAggregates = [...sizeAggregates, ...columns.map(countMissing), ...moments];
    const periods = await this.#findPeriods();
    const [whole] = (await this.#query([...newest, ...(periods ? sizeAggregates : columnAggregates)])) as [Group];
    this.#addFreshness(whole, null);
    if (data.header.length > 0 && this.#view.table.read.header !== false) {
      const columnTypes = Object.fromEntries(
        data.header.map((name, index) => [name, data.headerTypes?.[index] ?? null]),
      );
      this.#add(null, { metric: "schema" }, { value: data.header.length, sampleSize: 1, columnTypes });
    }
    const result = () => ({
      localTime: this.#localTime,
      sets: Array.from(this.#sets, ([localTime, metrics]) => ({ localTime, metrics })),
      omissions: this.#omissions,
    });
    if (times.length === 0) this.#omissions[MONITOR_RULES.freshness] = SENSITIVE_REASON;
    if (!periods && (this.#prepared.settings.period || this.#completeSince !== undefined)) {
      const { volume, columns: columnsRule, segments } = MONITOR_RULES;
      const reason = this.#prepared.settings.period ? SENSITIVE_REASON : INCREMENTAL_REASON;
      for (const rule of [volume, columnsRule, segments]) this.#omissions[rule] = reason;
      const rowCount = data.sourceMeasurements?.rowCount;
      if (reason === INCREMENTAL_REASON && rowCount !== undefined && !this.#view.table.where)
        this.#add(null, { metric: "row_count" }, { value: rowCount, sampleSize: rowCount });
      return result();
    }

    const queryPeriods = async (aggregates: string[], groupBy: string[] = []) => {
      if (!periods) return (await this.#query(aggregates, groupBy)).map((group) => ({ ...group, localTime: null }));
      const groups = await this.#query(aggregates, [...groupBy, periods.sql], [periods.condition]);
      return groups.map((group) => ({ ...group, localTime: Number(group.keys.at(-1)) * periods.unitMs }));
    };
    const getDistinctCount = (column: MonitoredColumn): number => whole.getNumber(this.#countDistinct(column));
    const rowCounts = new Map<number | null, number>();
    for (const group of periods ? await queryPeriods(columnAggregates) : [{ ...whole, localTime: null }]) {
      rowCounts.set(group.localTime, group.getNumber(ROW_COUNT));
      this.#addCounts(group.localTime, group, columns, null);
      for (const column of columns) {
        const isDistinct = getDistinctCount(column) >= IDENTIFIER_SHARE * whole.getNumber(`count(${column.value})`);
        this.#addValueMetrics(group.localTime, group, column, column.isInteger && isDistinct);
      }
    }
    for (const column of columns) {
      const distinctCount = getDistinctCount(column);
      // A value that few rows share may identify one of them.
      if (!column.category || distinctCount > Math.min(MAX_CATEGORIES, whole.getNumber(ROW_COUNT) / MIN_SAMPLE_SIZE))
        continue;
      const label = truncateLabel(`max(${column.category})`);
      const groups = await queryPeriods([label], [column.value]);
      const labels = new Map(groups.flatMap(({ keys, get }) => (get(label) ? [[keys[0], String(get(label))]] : [])));
      for (const { keys, localTime, getNumber } of groups) {
        const [category, sampleSize] = [labels.get(keys[0]), rowCounts.get(localTime) as number];
        if (category === undefined) continue;
        const key = { metric: "category_ratio", column: column.label, category } as const;
        this.#add(localTime, key, { value: getNumber(ROW_COUNT) / sampleSize, sampleSize });
      }
    }

    if (!segment) this.#omissions[MONITOR_RULES.segments] = SENSITIVE_REASON;
    if (!segment?.length) return result();
    const segmentKeys = segment.map(({ sql }) => truncateLabel(sql));
    const toSegment = ({ keys }: Group) =>
      Object.fromEntries(segment.map(({ label }, index) => [label, toNullableText(keys[index])]));
    const otherColumns = columns.filter((column) => !segment.some(({ label }) => label === column.label));
    const missingCounts = otherColumns.map(countMissing);
    const segments = await this.#query([...newest, ...missingCounts], segmentKeys, [], ` LIMIT ${MAX_SEGMENTS + 1}`);
    if (segments.length > MAX_SEGMENTS) {
      this.#omissions[MONITOR_RULES.segments] =
        `\`monitor.by\` gives more than ${formatNumber(MAX_SEGMENTS)} segments.`;
      return result();
    }
    // An incremental run lacks the newest row of a segment that has gone quiet.
    for (const group of this.#completeSince === undefined ? segments : []) this.#addFreshness(group, toSegment(group));
    for (const group of periods
      ? await queryPeriods(missingCounts, segmentKeys)
      : segments.map((one) => ({ ...one, localTime: null })))
      this.#addCounts(group.localTime, group, otherColumns, toSegment(group));
    return result();
  }
}

export const measureMetrics = (view: View, backend: QueryBackend, inputs: MeasurementInputs): Promise<RunMetrics> =>
  new MetricReader(view, backend, inputs).read();
