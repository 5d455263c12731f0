// A failure is one row's violation of one rule. The failures with the same source and subject make a finding.
import { type Cell, MAX_CELL_CHARACTERS } from "../../../model/finding-template.ts";
import type { ExplanationColumns } from "../../compile/explanation.ts";

/** The subject text of a finding about a table. It cannot collide with the identity of a row or group. */
export const WHOLE_TABLE = "table";
export const GROUP_PREFIX = "group";

export const isLongCell = (cell: Cell | undefined): boolean => !!cell && cell.length > MAX_CELL_CHARACTERS;

/** The failure's row under one of the plan's `previousIdentities`. */
export interface PreviousFailure {
  subjectText: string;
  checkedText: string;
  hasKey: boolean;
}

/** Its texts are unmasked, except for the cells of sensitive columns. An absent property is NULL in SQL. */
export interface Failure extends Partial<ExplanationColumns> {
  /** Absent for a finding about the table, or for a query row that traces to no row of the data. */
  rowNumber?: number;
  lineNumber?: number;
  fileName?: string | undefined;
  pointer?: string | null;
  /** The text whose hash is the subject. */
  subjectText: string;
  /** The subject, where an earlier run stored it in place of its text. */
  storedSubject?: string;
  /** The identity of the row or of an item's record, if it is not the subject. */
  rowSubjectText?: string | null;
  /** The text whose hash is the row's mark. */
  checkedText: string;
  keyCells: Cell[];
  cells: Cell[];
  /** The trimmed sensitive values of the row, which no stored text may repeat. */
  secrets?: string[];
  /** From `owner_by`. */
  ownerName?: string | null;
  previous?: PreviousFailure[] | undefined;
}

/** The columns that the failures of one source share. */
export interface SourceColumns {
  sourceIndex: number;
  sourceHash: string;
  isGroup: boolean;
}

/** The columns of a relation of failures, as DuckDB's `from_json` describes them. */
export const FAILURE_COLUMNS = {
  sourceIndex: "INTEGER",
  /** A hash of what the findings of the source share, for their fingerprints. */
  sourceHash: "VARCHAR",
  /** Orders the failures of a finding, and findings by their first failures. */
  sortKey: "BIGINT",
  /** In a group, a second row with the same values is a new mark: the group has gained a row. */
  isGroup: "BOOLEAN",
  rowNumber: "BIGINT",
  lineNumber: "BIGINT",
  fileName: "VARCHAR",
  pointer: "VARCHAR",
  subjectText: "VARCHAR",
  storedSubject: "VARCHAR",
  rowSubjectText: "VARCHAR",
  checkedText: "VARCHAR",
  keyCells: ["VARCHAR"],
  cells: ["VARCHAR"],
  secrets: ["VARCHAR"],
  ownerName: "VARCHAR",
  explanation: "VARCHAR",
  suggested: ["VARCHAR"],
  previous: [{ subjectText: "VARCHAR", checkedText: "VARCHAR", hasKey: "BOOLEAN" }],
} satisfies Record<keyof Failure | keyof SourceColumns | "sortKey", unknown>;

/** The columns that place a failure within its finding. */
export const GROUPING_COLUMNS = {
  /** The `sortKey` of the finding's first failure. */
  firstKey: "BIGINT",
  /** Whether the finding has other failures. */
  isShared: "BOOLEAN",
  /** Numbers a group's failures that have the same `checkedText`, and then likewise for each previous identity. */
  copyNumbers: ["BIGINT"],
};
