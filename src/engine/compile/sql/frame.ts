// A table with named expressions, from which each query selects only those that it needs.
//
// A checked table is read once: `scan` evaluates the single-row expressions and stores only those that later
// queries reference. Joins and windows are "late": they are evaluated over that narrow table.

/** The columns that every table starts with; its cells are `_c0`, `_c1`, … */
export const ROW = "_row";
export const LINE = "_line";
export const READ_ERROR = "_read_error";
export const RAW = "_raw";
export const TYPED = "_typed";
export const PARENT = "_parent";
export const POINTER = "_pointer";
/** Identifies the run that a row belongs to. It exists only where runs can share a query. */
export const RUN = "_run";
export const cellColumn = (index: number): string => `_c${index}`;

const NAME = /\b_(?:[a-z]*\d+|row|run|line|read_error|raw|typed|parent|pointer)\b/g;

/** A row is compared only with rows that have equal `keys`, and only if both meet `where`. */
export interface RowLink {
  keys: string[];
  where?: string | undefined;
}

export interface Join {
  /** The join condition, over this frame's columns and the relation's keys. */
  on: string;
  /** `columns` are the required joined expressions, as `expression AS name`. */
  relation(columns: string[]): string;
  /** Whether the join never matches rows of another `RUN`. */
  isolatesRuns?: boolean;
  /** Which other rows of this frame's table a row's match depends on. If it is absent, any row may matter. */
  rowLinks?: RowLink[];
}

interface Definition {
  name: string;
  sql: string;
  reads: string[];
  late: boolean;
  depth: number;
  join?: Join;
}

export interface Clauses {
  where?: string | undefined;
  groupBy?: string[] | undefined;
  having?: string | undefined;
}

/** Generates names that are unique within one program. */
export class NameGenerator {
  #count = 0;

  next(prefix = ""): string {
    this.#count += 1;
    return `_${prefix}${this.#count}`;
  }
}

export class Frame {
  /** True until a join or window is defined that could read the rows of another `RUN`. */
  isolatesRuns = true;
  /** The links of the joins in use. It is undefined once a join or window is defined that could read any row. */
  rowLinks: Set<RowLink> | undefined = new Set();
  readonly #relation: string;
  readonly #names: NameGenerator;
  readonly #isScanned: boolean;
  readonly #definitions = new Map<string, Definition>();
  readonly #byText = new Map<string, string>();
  readonly #retainedColumns = new Set<string>();

  /** Unless it `isScanned`, `relation` holds all the table's own columns. */
  constructor(relation: string, names: NameGenerator, isScanned: boolean) {
    this.#relation = relation;
    this.#names = names;
    this.#isScanned = isScanned;
  }

  #findReferences(sql: string): string[] {
    const matches = new Set(sql.replace(/'[^']*'| AS _\w+/g, "").match(NAME));
    return [...matches].filter((name) => this.#definitions.has(name) || /^_(?:c\d+|[a-z_]+)$/.test(name));
  }

  #isLate(name: string): boolean {
    return !this.#isScanned || name === ROW || Boolean(this.#definitions.get(name)?.late);
  }

  isLate(sql: string): boolean {
    return !this.#isScanned || this.#findReferences(sql).some((name) => this.#isLate(name));
  }

  #addDefinition(sql: string, readsFrom: string, late: boolean, join?: Join): string {
    const reads = this.#findReferences(readsFrom);
    const isLate = late || this.isLate(readsFrom);
    const depths = reads
      .flatMap((name) => this.#definitions.get(name) ?? [])
      .map((read) => (read.late === isLate ? read.depth : 0));
    const name = this.#names.next();
    this.#definitions.set(name, {
      name,
      sql,
      reads,
      late: isLate,
      depth: Math.max(0, ...depths) + 1,
      ...(join && { join }),
    });
    return name;
  }

  /**
   * Returns a column name for `sql`, which is evaluated once per row. A window function must be `late`.
   * `readsFrom` has the columns that it reads, if `sql` also names those of its own subqueries.
   */
  define(sql: string, late = false, readsFrom = sql): string {
    if (/^\w+$/.test(sql)) return sql;
    if (late) [this.isolatesRuns, this.rowLinks] = [false, undefined];
    const name = this.#byText.get(sql) ?? this.#addDefinition(sql, readsFrom, late);
    this.#byText.set(sql, name);
    return name;
  }

  /** Returns a function that names an expression of the joined relation. Each row must have at most one match. */
  join(join: Join): (sql: string) => string {
    if (!join.isolatesRuns) this.isolatesRuns = false;
    const namesBySql = new Map<string, string>();
    return (sql) => {
      const name = namesBySql.get(sql) ?? this.#addDefinition(sql, join.on, true, join);
      namesBySql.set(sql, name);
      this.rowLinks = join.rowLinks && this.rowLinks?.union(new Set(join.rowLinks));
      return name;
    };
  }

  #buildLayers(source: string, names: Iterable<string>, late: boolean): string {
    const layers: Definition[][] = [];
    const pending = new Set(names);
    for (const name of pending) {
      const definition = this.#definitions.get(name);
      if (definition?.late === late) {
        layers[definition.depth] ??= [];
        layers[definition.depth]?.push(definition);
        for (const read of definition.reads) pending.add(read);
      } else if (late && name !== ROW) this.#retainedColumns.add(name);
    }
    return layers.reduce((inner, layer) => {
      const named = (definitions: Definition[]): string[] => definitions.map(({ sql, name }) => `${sql} AS ${name}`);
      const joins = [...new Set(layer.flatMap(({ join }) => join ?? []))].map((join) => {
        const relation = join.relation(named(layer.filter((definition) => definition.join === join)));
        return ` LEFT JOIN (${relation}) ${this.#names.next("t")} ON ${join.on}`;
      });
      const columns = ["*", ...named(layer.filter(({ join }) => !join))];
      return `(SELECT ${columns.join(", ")} FROM ${inner}${joins.join("")}) _layer`;
    }, source);
  }

  select(columns: string[], { where, groupBy = [], having }: Clauses = {}): string {
    const clauses = [
      where && ` WHERE ${where}`,
      groupBy.length > 0 && ` GROUP BY ${groupBy.join(", ")}`,
      having && ` HAVING ${having}`,
    ];
    const [head, tail] = [columns.join(", "), clauses.filter(Boolean).join("")];
    return `SELECT ${head} FROM ${this.#buildLayers(this.#relation, this.#findReferences(`${head} ${tail}`), true)}${tail}`;
  }

  /** Call it after every `select`, so that its result is stable. `extraColumns` are passed through from `source`. */
  scan(source: string, extraColumns: string[], onlyFor?: string): string {
    const named = onlyFor === undefined ? this.#retainedColumns : new Set(onlyFor.match(NAME));
    const columns = [...extraColumns, ...[...this.#retainedColumns].filter((name) => named.has(name))];
    return `SELECT ${columns.join(", ") || "true AS _any"} FROM ${this.#buildLayers(`(${source}) _source`, columns, false)}`;
  }
}
