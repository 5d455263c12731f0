// Collects a run's failures, and converts them into chunks of findings.

import { hash } from "node:crypto";
import { SUBJECT_DIGITS } from "../../../model/finding.ts";
import type { FindingSource } from "../../../model/finding-chunks.ts";
import { createTemplate, truncateMessage } from "../../../model/finding-template.ts";
import type { Severity } from "../../../model/outline.ts";
import type { Plan } from "../../../rules/plan.ts";
import { hasSensitiveColumns } from "../../../rules/sensitivity.ts";
import type { QueryBackend, StagedRows } from "../../backends/query-backend.ts";
import { toExplanationColumns } from "../../compile/explanation.ts";
import { ChunkWriter, type FindingListeners } from "./chunk-writer.ts";
import {
  FAILURE_COLUMNS,
  type Failure,
  GROUPING_COLUMNS,
  isLongCell,
  type SourceColumns,
  WHOLE_TABLE,
} from "./failure.ts";
import { buildFindingSql, type FindingSqlOptions } from "./finding-sql.ts";
import { buildGroupingSql, buildUnionSql, type FailureRelations, groupFailures } from "./grouping.ts";
import type { RegisteredSource } from "./member-merger.ts";

const EMPTY_TEMPLATE = createTemplate({ keyLabels: [], values: [], message: [] });

interface PendingFailures extends Pick<FindingSqlOptions, "hasSecrets" | "hasLongCells"> {
  count: number;
  /** A small run's failures are staged only once they are grouped. */
  rows: (Failure & SourceColumns)[] | StagedRows;
}

const hasLongCell = ({ keyCells, cells, suggested, ownerName }: Failure): boolean =>
  [...keyCells, ...cells, ...(suggested ?? []), ownerName].some(isLongCell);

export class FindingTable {
  readonly writer: ChunkWriter;
  readonly #backend: QueryBackend;
  readonly #options: FindingSqlOptions;
  readonly #columnsBySource = new Map<FindingSource, SourceColumns>();
  #pending: PendingFailures | undefined;

  constructor({ plan, secret }: { plan: Plan; secret: string }, backend: QueryBackend, listeners: FindingListeners) {
    const { previousIdentities = [], tables } = plan;
    const hasSecrets = hasSensitiveColumns(plan);
    this.writer = new ChunkWriter(listeners, previousIdentities);
    this.#backend = backend;
    this.#options = {
      hashKey: hash("sha256", secret),
      hasSecrets,
      hasLongCells: true,
      isSorted: false,
      recordMasking: hasSecrets ? { delimiter: tables[0]?.read.delimiter } : undefined,
      previousIdentityCount: previousIdentities.length,
      marksEveryLine: Boolean(listeners.onReason) || previousIdentities.length > 0,
    };
  }

  /** Returns the start of a secret-prefixed SHA-256. Truncation prevents length extension, at a third of an HMAC's cost. */
  readonly hashSubject = (text: string): string =>
    hash("sha256", this.#options.hashKey + text).slice(0, SUBJECT_DIGITS);

  registerSource(
    source: FindingSource,
    { isGroup = false, repeatsRows = false }: Partial<Pick<RegisteredSource, "isGroup" | "repeatsRows">> = {},
  ): SourceColumns {
    return this.#columnsBySource.getOrInsertComputed(source, () => ({
      sourceIndex: this.writer.sources.push({ ...source, isGroup, repeatsRows }) - 1,
      sourceHash: hash("md5", JSON.stringify([source.severity, source.owner, source.template?.id])).slice(0, 16),
      isGroup,
    }));
  }

  /** Findings keep the order of their first failures. */
  addFailure(source: SourceColumns, failure: Failure): void {
    this.#pending ??= {
      count: 0,
      rows: this.#backend.isInMemory ? [] : this.#backend.stageRows(FAILURE_COLUMNS),
      hasSecrets: this.#options.hasSecrets,
      hasLongCells: false,
    };
    const pending = this.#pending;
    pending.count += 1;
    const row = Object.assign(failure, source, { sortKey: pending.count });
    if (Array.isArray(pending.rows)) pending.rows.push(row);
    else pending.rows.add(row);
    pending.hasSecrets ||= Boolean(failure.secrets?.length);
    pending.hasLongCells ||= hasLongCell(failure);
  }

  /** Adds a finding about a whole table, whose mark changes when `message` does. */
  addTableMessage(rule: { id: string; severity: Severity; owner: string | null }, message: string): void {
    const { id, severity, owner } = rule;
    const checkedText = message.toWellFormed();
    this.addFailure(this.registerSource({ rule: id, severity, owner, template: EMPTY_TEMPLATE }), {
      ...{ subjectText: WHOLE_TABLE, checkedText, keyCells: [], cells: [] },
      ...toExplanationColumns({ suffix: truncateMessage(checkedText) }),
    });
  }

  /** Adds the failures that are already in the backend's database. They may join `stagedRows`. */
  async addRelations(
    stagedRows: StagedRows,
    hasLongCells: boolean,
    buildRelations: (stagedSql: string) => FailureRelations,
  ): Promise<void> {
    await this.#writePending();
    const buildSql = (sql: string): string =>
      buildFindingSql(buildUnionSql(buildRelations(sql)), { ...this.#options, hasLongCells });
    await this.writer.writeLines(stagedRows.readLines(buildSql));
  }

  async #writePending(): Promise<void> {
    if (!this.#pending) return;
    const { rows, hasSecrets, hasLongCells } = this.#pending;
    this.#pending = undefined;
    const options = { ...this.#options, hasSecrets, hasLongCells };
    await this.writer.writeLines(
      Array.isArray(rows)
        ? this.#readSmallRunLines(rows, options)
        : rows.readLines((sql) => buildFindingSql(buildGroupingSql(sql, options.previousIdentityCount), options)),
    );
  }

  #readSmallRunLines(failures: (Failure & SourceColumns)[], options: FindingSqlOptions): AsyncIterable<Buffer> {
    // Each list column adds a tenth to the query's time, even if it is empty.
    const { previous, secrets, ...columns } = { ...FAILURE_COLUMNS, ...GROUPING_COLUMNS };
    const rows = this.#backend.stageRows({
      ...columns,
      ...(options.previousIdentityCount > 0 && { previous }),
      ...(options.hasSecrets && { secrets }),
    });
    for (const row of groupFailures(failures)) rows.add(row);
    return rows.readLines((sql) => buildFindingSql(sql, { ...options, isSorted: true }));
  }

  async finish(): Promise<void> {
    await this.#writePending();
    this.writer.flush();
  }
}
