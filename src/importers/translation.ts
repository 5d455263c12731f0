// Accumulates an imported ruleset. Each fragment records its source location, so that every omission is reported.
import { AssayError } from "../lib/errors.ts";
import { foldName } from "../lib/fold-name.ts";
import { MAX_RULES } from "../rules/rule-list.ts";
import { createUniqueId, type Path } from "../rules/ruleset-writer.ts";
import { type SourceObject, UntranslatableError } from "./source-document.ts";

export interface Remark {
  /** The location of the element in the source document. */
  at: string;
  reason: string;
}

export interface Importer {
  /** Ends the sentence "This is not …". */
  description: string;
  /** Ends the sentence "Imported from …". */
  origin: string;
  canImport(document: SourceObject): boolean;
  translate(
    document: SourceObject,
    documentRemarks: RemarkCollector,
    options: { connection?: string | undefined },
  ): Translation[];
}

export type Settings = Record<string, unknown>;

export interface Fragment {
  location: string;
  /** If the path ends in "rules", `value` is appended to that list. */
  path: Path;
  value: unknown;
}

export const isRule = ({ path }: Fragment): boolean => path.length % 2 === 1 && path.at(-1) === "rules";

export class RemarkCollector {
  readonly untranslated: Remark[] = [];
  readonly caveats: Remark[] = [];
  readonly #caveatKeys = new Set<string>();

  omit(location: string, reason: string): void {
    this.untranslated.push({ at: location, reason });
  }

  addCaveat(location: string, reason: string): void {
    const key = `${location}\n${reason}`;
    if (!this.#caveatKeys.has(key)) this.caveats.push({ at: location, reason });
    this.#caveatKeys.add(key);
  }
}

export class Translation extends RemarkCollector {
  readonly name: string | undefined;
  readonly fragments: Fragment[] = [];
  readonly ruleIds = new Map<string, number>();
  readonly #usedPaths = new Set<string>();

  constructor(name: string | undefined) {
    super();
    this.name = name;
    // All of the source tools accept a table with no rows.
    this.add({ location: "input", path: ["input", "allow_empty"], value: true });
  }

  /** Returns false if the fragment's path already has a value. */
  add(fragment: Fragment): boolean {
    const key = JSON.stringify(fragment.path);
    if (!isRule(fragment) && this.#usedPaths.has(key)) return false;
    this.#usedPaths.add(key);
    this.fragments.push(fragment);
    return true;
  }

  /** Translates one element atomically: an UntranslatableError rolls back its fragments and records the omission. */
  tryTranslate(location: string, translate: (writer: RuleWriter) => void, scope: Path = []): void {
    const fragmentCount = this.fragments.length;
    try {
      translate(new RuleWriter(this, location, scope));
    } catch (error) {
      if (!(error instanceof UntranslatableError)) throw error;
      for (const { path } of this.fragments.splice(fragmentCount)) this.#usedPaths.delete(JSON.stringify(path));
      this.omit(location, error.message);
    }
  }
}

const hasDefinedValue = (settings: Settings): boolean => Object.values(settings).some((value) => value !== undefined);

/** Writes the ruleset fragments for one element of the source document. */
export class RuleWriter {
  readonly translation: Translation;
  readonly location: string;
  /** The path of the table that receives its columns and rules: the dataset, or an array nested in it. */
  readonly scope: Path;
  /** Rule options that apply to every rule and check that it writes. */
  options: Settings = {};

  constructor(translation: Translation, location: string, scope: Path) {
    this.translation = translation;
    this.location = location;
    this.scope = scope;
  }

  set(path: Path, settings: Settings): void {
    for (const [key, value] of Object.entries(settings)) {
      if (value !== undefined) this.translation.add({ location: this.location, path: [...path, key], value });
    }
  }

  addColumn(name: string, settings: Settings = {}): void {
    this.set([...this.scope, "columns"], { [name]: new Map() });
    this.set([...this.scope, "columns", name], settings);
  }

  addRule(names: string[], body: Settings): void {
    if (this.translation.ruleIds.size >= MAX_RULES)
      throw new AssayError(
        "limit_reached",
        `The document gives more than the ${MAX_RULES} rules that a ruleset can have.`,
      );
    const conditions = [this.options.when, body.when].filter(Boolean);
    const when = conditions.length > 1 ? conditions.map((condition) => `(${condition})`).join(" AND ") : conditions[0];
    const value = { id: createUniqueId(names, this.translation.ruleIds), ...body, ...this.options, when };
    this.translation.add({ location: this.location, path: [...this.scope, "rules"], value });
  }

  /** A column can have one check of each `kind`, so a second one is written as `rule`. */
  addCheck(name: string, kind: string, shorthand: unknown, rule?: Settings): void {
    this.addColumn(name);
    const value = hasDefinedValue(this.options) ? { value: shorthand, ...this.options } : shorthand;
    const isAdded = this.translation.add({
      location: this.location,
      path: [...this.scope, "columns", name, kind],
      value,
    });
    if (isAdded) return;
    if (!rule) throw new UntranslatableError(`The column already has a ${kind}.`);
    this.addRule([name, kind], rule);
  }

  addCaveat(reason: string): void {
    this.translation.addCaveat(this.location, reason);
  }
}

/** Reserves a column name. Throws if an earlier column has the same name, ignoring case. */
export function reserveName(usedNames: Set<string>, name: string): void {
  if (usedNames.has(foldName(name)))
    throw new UntranslatableError("An earlier column has this name, whatever its letter case.");
  usedNames.add(foldName(name));
}
