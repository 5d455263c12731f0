// Infers column types from the whole suite. A ruleset must declare them, but Great Expectations reads them from data.
import { foldName } from "../../lib/fold-name.ts";
import { EXACT_NUMBER } from "../checks.ts";
import { formatSqlName } from "../sql.ts";
import type { Translation } from "../translation.ts";

export type ValueKind = "text" | "number" | "time" | "boolean";

export interface DeclaredType {
  type: "text" | "integer" | "decimal" | "float" | "boolean" | "date" | "timestamp";
  format?: string;
}

const KIND_OF_TYPE = {
  text: "text",
  integer: "number",
  decimal: "number",
  float: "number",
  boolean: "boolean",
  date: "time",
  timestamp: "time",
} as const;
const TYPE_OF_KIND = { text: "text", number: "float", time: "timestamp", boolean: "boolean" } as const;
const KIND_DESCRIPTIONS = { text: "text", number: "numbers", time: "dates or times", boolean: "true or false" };

export interface ColumnUsage {
  name: string;
  kinds: Set<ValueKind>;
  /** The location of the expectation that declares the column's type. */
  declaredAt?: string;
  /** True if values are compared for equality, so they must not be rounded. */
  isExact?: boolean;
  /** The columns that this one is compared with. */
  peers: Set<ColumnUsage>;
}

/** A suite is translated in several passes: the first records how each column is used, and later ones apply that. */
export class ColumnTypeInference {
  readonly #usages = new Map<string, ColumnUsage>();

  getUsage(name: string): ColumnUsage {
    return this.#usages.getOrInsert(foldName(name), { name, kinds: new Set(), peers: new Set() });
  }

  /** Returns false if another expectation has declared the column's type or reads it as text. */
  declareType(name: string, { type }: DeclaredType, location: string): boolean {
    const column = this.getUsage(name);
    column.declaredAt ??= location;
    column.kinds.add(KIND_OF_TYPE[type]);
    return column.declaredAt === location && this.getKind(name) !== "text";
  }

  /** Gives each column of unknown kind the kinds of a column that it is compared with. */
  propagateKinds(): void {
    const known = [...this.#usages.values()].filter(({ kinds }) => kinds.size > 0);
    for (const { kinds, peers } of known) {
      for (const peer of [...peers].filter((candidate) => candidate.kinds.size === 0)) {
        peer.kinds = new Set(kinds);
        known.push(peer);
      }
    }
  }

  /** A column that is used as several kinds stays text, and each rule casts it. */
  getKind(name: string): ValueKind | undefined {
    const [first, second] = this.getUsage(name).kinds;
    return second ? "text" : first;
  }

  /** Records that the column is used as `kind`, and returns the SQL that reads it as that kind. */
  readAs(name: string, kind: ValueKind | undefined): string {
    if (kind) this.getUsage(name).kinds.add(kind);
    return !kind || kind === this.getKind(name)
      ? formatSqlName(name)
      : `CAST(${formatSqlName(name)} AS ${TYPE_OF_KIND[kind]})`;
  }

  /** Records that the columns are compared with each other, and returns their common kind if it is known. */
  inferCommonKind(names: string[]): ValueKind | undefined {
    const usages = names.map((name) => this.getUsage(name));
    for (const column of usages) for (const peer of usages) column.peers.add(peer);
    const kinds = usages.flatMap((column) => [...column.kinds]);
    return kinds.find((kind) => kind !== "text") ?? kinds[0];
  }

  writeColumns(translation: Translation): void {
    for (const { name, declaredAt, isExact } of this.#usages.values()) {
      const kind = this.getKind(name) ?? "text";
      translation.tryTranslate(`column ${name}`, (writer) => {
        writer.addColumn(name);
        if (declaredAt || kind === "text") return;
        writer.addColumn(name, kind === "number" && isExact ? EXACT_NUMBER : { type: TYPE_OF_KIND[kind] });
        writer.addCaveat(
          `The suite gives it no type but treats it as ${KIND_DESCRIPTIONS[kind]}, so any other value is an anomaly.`,
        );
      });
    }
  }
}
