/** Literal text, the cell with a label, a value that is always masked (`label: null`), or the row count. */
export type MessageTemplate = (string | { label: string | null } | { count: true })[];

export interface Redaction {
  labels: string[];
  params: string[];
  /** By rule id. */
  messages: Record<string, MessageTemplate>;
  /** Runs with a greater id masked the column themselves. */
  lastRunId: string;
}
