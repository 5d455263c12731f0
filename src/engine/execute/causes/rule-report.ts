// Builds one rule's causes, common value and common correction from a sample of its rows.
import { findMajority, type SampleRow, searchSegments } from "../../../anomalies/causes/search.ts";
import type { CauseReport, CommonValues } from "../../../model/causes.ts";
import { type Cells, MASK, repeatsSecret } from "../../../model/finding.ts";
import { hasSensitiveColumns } from "../../../rules/sensitivity.ts";
import { parseReportedRow } from "../../backends/results.ts";
import type { FactReader } from "../../compile/checks/compiled-check.ts";
import { expandSourceFields } from "../../compile/dependencies.ts";
import { FAILED } from "../../compile/outcome-builder.ts";
import type { RuleProgram } from "../../compile/table-program.ts";
import { createHeadReader, forEachEvidence, readRuleColumns } from "../findings/row-failures.ts";
import { FILE_LABEL, getDistinctLabel, listNamedFields, type TableCandidates } from "./candidates.ts";
import type { FailingRow, RuleSample, SampleRequest } from "./sample-rows.ts";
import { isDisplayable } from "./values.ts";

/** A larger group of duplicates shares a placeholder for its key, so its rows are not copies of one observation. */
const MAX_COPIES = 10;
/** A correction can be expensive to compute, so it is counted in all rows only if it is frequent in this many. */
const CORRECTION_PROBE_ROWS = 20;
const RATIO_DIGITS = 4;

interface ReadRow {
  cells: SampleRow;
  recordNumber: number;
  read: FactReader;
  secrets: string[];
}

const roundRatio = (ratio: number): number => Number(ratio.toPrecision(RATIO_DIGITS));
const isSafe = (text: string, { secrets }: ReadRow): boolean =>
  text !== MASK && isDisplayable(text) && !secrets.some((secret) => repeatsSecret(text, secret));

export class RuleReportBuilder {
  readonly #candidates: TableCandidates;
  readonly #request: SampleRequest;
  readonly #program: RuleProgram;
  readonly #failing: ReadRow[];
  readonly #passing: SampleRow[];
  /** The label of each cell of a row. */
  readonly #labels: string[];

  constructor(candidates: TableCandidates, request: SampleRequest, { failing, passing }: RuleSample) {
    const { complete, scanned, table } = candidates;
    this.#candidates = candidates;
    this.#request = request;
    this.#program = request.program;
    this.#passing = passing;
    this.#failing = this.#readRows(failing);
    const labels = [...complete.candidates, ...scanned.candidates].map(({ label }) => label);
    this.#labels = [...labels, getDistinctLabel(table.view.views.plan, FILE_LABEL)];
  }

  #readRows(rows: FailingRow[]): ReadRow[] {
    const { table } = this.#candidates;
    const readHead = hasSensitiveColumns(table.view.views.plan) && createHeadReader(table.view, []);
    return rows.map(({ cells, recordNumber, head, evidence }) => {
      const [, headValues, entries] = parseReportedRow(0, [readHead ? head : "[]", null, evidence]);
      let read: FactReader = () => null;
      forEachEvidence(table, entries, FAILED, (program, reader) => {
        if (program === this.#program) read = reader;
      });
      const secrets = readHead
        ? readRuleColumns(this.#program.layout, read, readHead(0, headValues).secrets).secrets
        : [];
      return { cells, recordNumber, read, secrets };
    });
  }

  #listColumns(): number[] {
    const { complete, scanned } = this.#candidates;
    const { rule, view } = this.#program;
    const { plan } = view.views;
    const fileColumn = this.#labels.length - 1;
    // An unreadable record has no cells.
    if (rule.check.kind === "shape") return [fileColumn];
    const checked = new Set(expandSourceFields(plan, rule.checkedFields, false));
    const named = listNamedFields(rule);
    const members = [...complete.candidates, ...(this.#request.failingRows === "any" ? [] : scanned.candidates)];
    const columns = members.flatMap(({ field, isPeriod }, column) => {
      const { origin, declared } = view.views.field(field);
      const isChecked = checked.has(field) || ("segment" in origin && checked.has(origin.field));
      return !isChecked && (declared || isPeriod || named.includes(field)) ? column : [];
    });
    return [...columns, fileColumn];
  }

  /** The rows of one group, and the items of one record, fail together. */
  #countUnits(): number | undefined {
    const { rule, view, compiledCheck } = this.#program;
    const { group } = compiledCheck;
    if (!group && view.table.role !== "nested") return undefined;
    const groups = Map.groupBy(this.#failing, (row) => (group ? row.read(group) : row.recordNumber));
    const countGroup = ({ length }: ReadRow[]): number =>
      rule.check.kind === "grain" && length > MAX_COPIES ? length : 1;
    return groups.values().reduce((sum, rows) => sum + countGroup(rows), 0);
  }

  /** Removes from every row each value that repeats a sensitive cell in any row. */
  #listSafeCells(): SampleRow[] {
    const rows = this.#failing;
    const unsafeValues = new Set(
      rows.flatMap((row) => (row.secrets.length > 0 ? row.cells.filter((text) => text && !isSafe(text, row)) : [])),
    );
    if (unsafeValues.size === 0) return rows.map(({ cells }) => cells);
    return rows.map(({ cells }) => cells.map((text) => (unsafeValues.has(text) ? undefined : text)));
  }

  findCauses(significance?: number): CauseReport["causes"] {
    const sample = {
      columns: this.#listColumns(),
      failing: this.#listSafeCells(),
      passing: this.#passing,
      failingUnitCount: this.#countUnits(),
    };
    return searchSegments(sample, significance).map(({ conditions, failingRatio, passingRatio }) => ({
      segment: Object.fromEntries(conditions.map(({ column, value }) => [this.#labels[column], value])),
      failingRatio: roundRatio(failingRatio),
      passingRatio: roundRatio(passingRatio),
    }));
  }

  #findCommonValues(rows: ReadRow[], getValues: (row: ReadRow) => Cells | undefined): CommonValues | undefined {
    const texts = rows.map((row) => JSON.stringify(getValues(row)) as string | undefined);
    const majority = findMajority(texts);
    if (!majority) return undefined;
    const values = JSON.parse(majority.value) as Cells;
    const isShown = rows.every((row) => Object.values(values).every((text) => text === null || isSafe(text, row)));
    return isShown ? { values, count: majority.count, sampleSize: rows.length } : undefined;
  }

  /** Of a rule over several columns, a value could be common only because it is common in every row. */
  #findCommonValue(): CommonValues | undefined {
    const { rule, view, slots } = this.#program;
    const [field, otherField] = rule.checkedFields.filter((index) => view.views.field(index).table === view.table.name);
    if (field === undefined || otherField !== undefined) return undefined;
    const [{ label, sensitive }, { raw }] = [view.views.field(field), view.cell(field)];
    if (sensitive || !slots.has(raw)) return undefined;
    return this.#findCommonValues(this.#failing, ({ read }) => {
      const text = read(raw)?.trim();
      return text ? { [label]: text } : undefined;
    });
  }

  #findCommonCorrection(): CommonValues | undefined {
    const { explainer, cells } = this.#program.layout;
    const correctionsByFacts = new Map<string, Cells | undefined>();
    const getCorrection = (row: ReadRow): Cells | undefined => {
      // A correction of a masked cell would disclose it.
      const isMasked = ({ sql }: { sql: string }) =>
        row.secrets.some((secret) => repeatsSecret(row.read(sql) ?? "", secret));
      if (cells.some(isMasked)) return undefined;
      return correctionsByFacts.getOrInsertComputed(JSON.stringify(explainer.facts.map(row.read)), () => {
        const { suggestedLabels, suggested } = explainer.explain(row.read);
        return (
          suggestedLabels &&
          Object.fromEntries(suggestedLabels.map((label, index) => [label, suggested?.[index + 1] ?? null]))
        );
      });
    };
    const stride = Math.ceil(this.#failing.length / CORRECTION_PROBE_ROWS);
    const probes = this.#failing
      .filter((_, index) => index % stride === 0)
      .map((row) => JSON.stringify(getCorrection(row)));
    const hasRepeat = probes.some((text, index) => text !== undefined && probes.indexOf(text) < index);
    return hasRepeat ? this.#findCommonValues(this.#failing, getCorrection) : undefined;
  }

  build(): CauseReport {
    const [commonValue, commonCorrection] = [this.#findCommonValue(), this.#findCommonCorrection()];
    return {
      causes: this.findCauses(),
      ...(commonValue && { commonValue }),
      ...(commonCorrection && { commonCorrection }),
    };
  }

  /** Pairs the label of each reported value with each other column whose cell it repeats in a failing row. */
  listRepeatedColumns({ causes, commonValue, commonCorrection }: CauseReport): [label: string, repeated: string][] {
    const reported = [...causes.map(({ segment }) => segment), commonValue?.values, commonCorrection?.values];
    const { complete, scanned, table } = this.#candidates;
    const period = [...complete.candidates, ...scanned.candidates].find(({ isPeriod }) => isPeriod);
    return reported
      .flatMap((values) => Object.entries(values ?? {}))
      .flatMap(([label, text]) => {
        const isRepeated = (other: string, column: number): boolean =>
          other !== label && this.#failing.some(({ cells }) => repeatsSecret(text ?? "", cells[column] ?? ""));
        const sources = label === period?.label ? [table.view.views.field(period.field).label] : [];
        return [...sources, ...this.#labels.filter(isRepeated)].map((other): [string, string] => [label, other]);
      });
  }
}
