/** Two ways to parse a value. Both give NULL on failure. */
export interface ParseStrategies {
  /** Parses only the most common format. */
  fastPath: string;
  /** Parses every format. `text` must be trimmed. */
  buildSlowPath(text: string): string;
}
