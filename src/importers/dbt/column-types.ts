// dbt takes column types from the warehouse, but a ruleset must state them. They come from `data_type` or from usage.
import { foldName } from "../../lib/fold-name.ts";
import { EXACT_NUMBER } from "../checks.ts";
import { getOwnEntry } from "../source-document.ts";

export interface ColumnType {
  type: string;
  scale?: number;
}

export interface ColumnReference {
  table: string;
  name: string;
}

const TYPE_PATTERNS: [RegExp, ColumnType][] = [
  [/^(?:u?(?:tiny|small|medium|big|huge|byte)?int(?:eger|\d+)?|(?:small|big)?serial|long)$/, { type: "integer" }],
  [/^(?:(?:big)?(?:numeric|decimal)|number)$/, EXACT_NUMBER],
  [/^(?:float\d*|double(?: precision)?|real)$/, { type: "float" }],
  [/^bool(?:ean)?$/, { type: "boolean" }],
  [/^date$/, { type: "date" }],
  [/^(?:datetime\d*|timestamp(?:_?[ln]?tz| with(?:out)? time zone)?)$/, { type: "timestamp" }],
  [/^(?:n?(?:var)?char2?|character(?: varying)?|bpchar|text|string)$/, { type: "text" }],
];

export function parseDataType(dataType: string): ColumnType | undefined {
  const name = dataType.toLowerCase().replace(/\s*\(.*\)/, "");
  const type = TYPE_PATTERNS.find(([pattern]) => pattern.test(name.trim()))?.[1];
  const scale = /,\s*(\d+)\s*\)/.exec(dataType)?.[1];
  return type === EXACT_NUMBER && scale ? { type: "decimal", scale: Number(scale) } : type;
}

const TIMESTAMP: ColumnType = { type: "timestamp" };
const BOOLEAN: ColumnType = { type: "boolean" };
/** A product of two columns can have at most 18 decimals. */
const FACTOR: ColumnType = { type: "decimal", scale: 9 };

const TOKEN = /--.*|'(?:[^']|'')*'|"(?:[^"]|"")*"|\d*\.?\d+(?:e[+-]?\d+)?|\$?[\p{L}_][\p{L}\p{N}_]*|::|\S/giu;
const toSet = (words: string): Set<string> => new Set(words.split(/\s+/));
const SEPARATORS = toSet("and or when then else end case where");
const KEYWORDS = toSet(`not in is null between like ilike similar to escape distinct from as over filter unknown any all
  at time zone precision day days hour hours minute minutes month months year years`);
const TIME_WORDS = toSet("current_date current_timestamp localtimestamp now interval date timestamp timestamptz");
const NUMBER_WORDS = toSet("numeric decimal integer int bigint float double");
/** Their result has the type of their arguments. */
const TRANSPARENT_FUNCTIONS = toSet("coalesce nullif greatest least min max lag lead first_value last_value");

type Signature = [argument: ColumnType | undefined, result: ColumnType | undefined];
const SIGNATURES: Record<string, Signature> = Object.fromEntries(
  Object.entries<Signature>({
    "sum avg abs round floor ceil ceiling sign mod power sqrt ln log exp stddev median quantile_cont": [
      EXACT_NUMBER,
      EXACT_NUMBER,
    ],
    "extract date_part date_diff year quarter month week day hour": [TIMESTAMP, EXACT_NUMBER],
    "date_trunc date last_day": [TIMESTAMP, TIMESTAMP],
    "age to_char": [TIMESTAMP, undefined],
    now: [undefined, TIMESTAMP],
    "count count_if length char_length strpos position": [undefined, EXACT_NUMBER],
  }).flatMap(([names, signature]) => names.split(" ").map((name) => [name, signature])),
);

/** Columns that are compared or combined, and so have one type. */
interface Usage {
  columns: ColumnReference[];
  type?: ColumnType | undefined;
  operators?: string;
}

/** Splits `sql` at its logical operators and function calls. The compiler later validates the types that this implies. */
function listUsages(sql: string, table: string, isCondition: boolean): Usage[] {
  const tokens = (sql.match(TOKEN) ?? []).filter((token) => !token.startsWith("--"));
  const words = tokens.map((token) => token.toLowerCase());
  const usages: Usage[] = [];
  const createUsage = (type?: ColumnType): Usage =>
    usages[usages.push({ columns: [], type, operators: "" }) - 1] as Usage;
  const stack: { outer: Usage; isCall: boolean; name: string }[] = [];
  let usage = createUsage();
  let isInBetween = false;
  const suggestType = (target: Usage, type: ColumnType | undefined): void => {
    if (type && target.type !== TIMESTAMP) target.type = type;
  };
  for (const [index, word] of words.entries()) {
    const [previous = "", next = ""] = [words[index - 1], words[index + 1]];
    const parent = stack.at(-1);
    const wordType = TIME_WORDS.has(word) ? TIMESTAMP : NUMBER_WORDS.has(word) ? EXACT_NUMBER : undefined;
    if (word === "(") {
      const isName =
        /^\w+$/.test(previous) && !SEPARATORS.has(previous) && !["in", "not", "between"].includes(previous);
      const isCall = isName && !TRANSPARENT_FUNCTIONS.has(previous);
      stack.push({ outer: usage, isCall, name: previous });
      const [argument, result] = getOwnEntry(SIGNATURES, previous) ?? [];
      suggestType(usage, result);
      if (isCall) usage = createUsage(argument);
    } else if (word === ")") {
      if (stack.pop()?.isCall) usage = parent?.outer ?? usage;
    } else if (previous === "::" || previous === "as")
      suggestType(previous === "as" ? (parent?.outer ?? usage) : usage, wordType);
    else if (word === "between" || (word === "and" && isInBetween)) isInBetween = word === "between";
    else if (SEPARATORS.has(word)) usage = createUsage();
    else if (parent?.name === "over" || (next === "from" && parent?.name === "extract")) continue;
    else if (word === "," && parent?.isCall) usage = createUsage(getOwnEntry(SIGNATURES, parent.name)?.[0]);
    else if (/^[-+*/%]$/.test(word) || /^\.?\d/.test(word)) {
      suggestType(usage, EXACT_NUMBER);
      usage.operators += word;
    } else if (word === "true" || word === "false") usage.type ??= BOOLEAN;
    else if (TIME_WORDS.has(word) && (word !== "date" || next.startsWith("'"))) suggestType(usage, TIMESTAMP);
    else if (/^["\p{L}_]/u.test(word) && !["(", "::", "."].includes(next)) {
      const isUnit = /^(?:day|hour|minute|month|year)s?$/.test(word) && !previous.startsWith("'");
      if (KEYWORDS.has(word) && !isUnit) continue;
      const column = { table, name: (tokens[index] as string).replace(/^"(.*)"$/s, "$1").replaceAll('""', '"') };
      const isWholeCondition =
        /^(?:|and|or|not|when|\()$/.test(previous) && /^(?:|and|or|then|\))$/.test(next) && usage.columns.length === 0;
      const isBare =
        isCondition && isWholeCondition && (previous !== "(" || /^(?:|and|or|not)$/.test(parent?.name ?? ""));
      if (isBare && !(previous === "(" && next === ")" && /^[^a-z)]/.test(words[index + 2] ?? "a")))
        usages.push({ columns: [column], type: BOOLEAN });
      else if (next !== "is" || !["null", "not"].includes(words[index + 2] ?? "")) usage.columns.push(column);
    }
  }
  return usages;
}

/** In `shipped_at - ordered_at > 3`, only the names show that the operands are not numbers. */
function getUsageType({ type, operators = "" }: Usage, name: string): ColumnType | undefined {
  if (type !== EXACT_NUMBER) return type;
  if (/[-+]/.test(operators) && /(?:^|_)date$|_on$/i.test(name)) return { type: "date" };
  return /[-+]/.test(operators) && /_(?:at|timestamp|datetime)$/i.test(name) ? TIMESTAMP : type;
}

const formatKey = ({ table, name }: ColumnReference): string => `${table}.${foldName(name)}`;

export class ColumnTypes {
  readonly #usages: Usage[] = [];

  addExpression(sql: string, table: string, isCondition = true): void {
    this.#usages.push(...listUsages(sql, table, isCondition));
  }

  /** Records that `columns` have the same type. */
  link(...columns: ColumnReference[]): void {
    this.#usages.push({ columns });
  }

  /** Returns the type of each recorded column that has one. */
  resolve(
    getDeclaredType: (column: ColumnReference) => ColumnType | undefined,
  ): (ColumnReference & { type: ColumnType; isInferred: boolean })[] {
    const columns = new Map(
      this.#usages.flatMap((usage) => usage.columns.map((column) => [formatKey(column), column])),
    );
    const types = new Map(columns.entries().map(([key, column]) => [key, getDeclaredType(column)]));
    const spreadTypes = (): void => {
      for (const usage of this.#usages) {
        const known = usage.columns.map((column) => types.get(formatKey(column))).find(Boolean);
        const isComparison = usage.type === undefined || known?.type === "date" || known?.type === "timestamp";
        for (const column of usage.columns.filter((candidate) => !types.get(formatKey(candidate)))) {
          const isSibling = usage.columns.every(({ table }) => table === column.table);
          // An integer can be compared with a decimal, and a date with a timestamp.
          const widened = known?.type === "integer" ? EXACT_NUMBER : known?.type === "date" ? TIMESTAMP : known;
          const isDateArithmetic = known?.type === "date" && /[-+]/.test(usage.operators ?? "");
          const spread = isSibling && !isDateArithmetic ? widened : known;
          types.set(formatKey(column), isComparison && spread ? spread : getUsageType(usage, column.name));
        }
      }
    };
    // The second pass reaches the columns that were compared before their partner had a type.
    spreadTypes();
    spreadTypes();
    const products = this.#usages.filter(({ operators }) => operators?.includes("*"));
    const factorKeys = new Set(products.flatMap((usage) => usage.columns.map(formatKey)));
    return [...columns].flatMap(([key, column]) => {
      const type = types.get(key);
      if (!type) return [];
      const isInferred = !getDeclaredType(column);
      return { ...column, type: type === EXACT_NUMBER && factorKeys.has(key) ? FACTOR : type, isInferred };
    });
  }
}
