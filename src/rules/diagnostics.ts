import type { RulesetDiagnostic } from "../model/outline.ts";

/** Aborts compilation of one part of a ruleset. `word` is the token in that part at which the diagnostic points. */
export class RulesetError extends Error {
  readonly word: string | undefined;

  constructor(message: string, word?: string) {
    super(message);
    this.word = word;
  }
}

export type Path = (string | number)[];

export interface LocateOptions {
  word?: string | undefined;
  /** Points at the key instead of its value. */
  key?: boolean;
}

export type Locate = (path: Path, options?: LocateOptions) => { line: number; column: number };

/** A location in a ruleset's text, with the shared list that collects diagnostics. */
export class DiagnosticContext {
  readonly diagnostics: RulesetDiagnostic[];
  readonly #locate: Locate;
  readonly #path: Path;
  readonly #messagePrefix: string;

  constructor(diagnostics: RulesetDiagnostic[], locate: Locate, path: Path = [], messagePrefix = "") {
    this.diagnostics = diagnostics;
    this.#locate = locate;
    this.#path = path;
    this.#messagePrefix = messagePrefix;
  }

  at(...segments: Path): DiagnosticContext {
    return new DiagnosticContext(this.diagnostics, this.#locate, [...this.#path, ...segments], this.#messagePrefix);
  }

  /** Returns a root context for the included document `name`, whose diagnostics are reported at this location. */
  forInclude(name: string): DiagnosticContext {
    return new DiagnosticContext(this.diagnostics, () => this.getPosition(), [], `${this.#messagePrefix}In ${name}: `);
  }

  getPosition(options?: LocateOptions): { line: number; column: number } {
    return this.#locate(this.#path, options);
  }

  report(message: string, options?: LocateOptions): undefined {
    this.diagnostics.push({ message: this.#messagePrefix + message, ...this.getPosition(options) });
  }

  /** Runs `operation` and records a `RulesetError` as a diagnostic, so that compilation can continue. */
  async attempt<Result>(operation: () => Result | Promise<Result>): Promise<Result | undefined> {
    try {
      return await operation();
    } catch (error) {
      if (!(error instanceof RulesetError)) throw error;
      return this.report(error.message, { word: error.word });
    }
  }
}
