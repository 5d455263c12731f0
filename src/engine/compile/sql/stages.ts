// Names the intermediate values of one SQL expression, where no column can be defined for them. The values are computed
// in stages, each a lambda from one row value to the next, so the SQL grows linearly with the expression.
import type { Dialect } from "./dialect.ts";

const REFERENCE = /'[^']*'|\bassay_value_(\d+)\b/g;
/** No other lambda has this parameter, so a value can refer to it from inside its own lambdas. */
const PARAMETER = "stage";

interface Definition {
  sql: string;
  /** 0 if it reads no other value. Only such a value is outside every lambda, and can be an aggregate. */
  stage: number;
}

const listReferences = (sql: string): number[] =>
  Array.from(sql.matchAll(REFERENCE)).flatMap(([, index]) => (index ? Number(index) : []));

export class StagedValues {
  readonly #dialect: Dialect;
  readonly #definitions: Definition[] = [];
  readonly #indexBySql = new Map<string, number>();

  constructor(dialect: Dialect) {
    this.#dialect = dialect;
  }

  #getNextStage(sql: string): number {
    return Math.max(-1, ...listReferences(sql).map((index) => this.#get(index).stage)) + 1;
  }

  #get(index: number): Definition {
    return this.#definitions[index] as Definition;
  }

  /** Returns a placeholder for `sql`, which `resolve` replaces. */
  readonly define = (sql: string): string => {
    if (/^assay_value_\d+$/.test(sql)) return sql;
    const index = this.#indexBySql.getOrInsertComputed(
      sql,
      () => this.#definitions.push({ sql, stage: this.#getNextStage(sql) }) - 1,
    );
    return `assay_value_${index}`;
  };

  /** Returns an array of one element: the result of `buildResult`, given SQL for each of `sqls` at `stage`. */
  #buildStage(stage: number, sqls: string[], buildResult: (values: string[]) => string): string {
    const dialect = this.#dialect;
    if (stage === 0) return `ARRAY[${buildResult(sqls)}]`;
    const inputs = [...new Set(sqls.flatMap(listReferences))];
    const previous = inputs.map((index) =>
      this.#get(index).stage === stage - 1 ? this.#get(index).sql : `assay_value_${index}`,
    );
    const substitute = (sql: string): string =>
      sql.replace(REFERENCE, (match, index) =>
        index ? dialect.getRowField(PARAMETER, inputs.indexOf(Number(index))) : match,
      );
    return dialect.mapArray(
      this.#buildStage(stage - 1, previous, dialect.buildRow),
      () => buildResult(sqls.map(substitute)),
      PARAMETER,
    );
  }

  /** Returns `sql` without placeholders. */
  resolve(sql: string): string {
    const stage = this.#getNextStage(sql);
    return stage === 0 ? sql : `${this.#buildStage(stage, [sql], ([result]) => result as string)}[1]`;
  }
}
