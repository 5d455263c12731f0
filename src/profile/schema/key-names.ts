// Proposes undeclared foreign keys from the names of tables and columns.
import type { CatalogTable, ForeignKey } from "../../connectors/catalog.ts";
import { splitNameWords } from "../secrets.ts";

/** Bounds the queries for a column whose name fits many tables. */
const MAX_PARENTS_PER_KEY = 3;
const KEY_SUFFIXES = ["id", "key", "code", "sk", "uuid", "no", "nr", "num", "number"];
const TABLE_AFFIX = /^(?:dim|fact|fct|stg|raw|ref|lkp|tbl|[a-z]) | (?:dim|fact)$/g;
/** Such as the `o_` of `o_orderkey`. */
const COLUMN_PREFIX = /^(?!id )[a-z]{1,2} /;

interface Proposal extends ForeignKey {
  parent: CatalogTable;
  score: number;
}

/** Lists the words for one row of `table`: `categories` and `dim_category` both give `category`. */
function listEntityNames({ name }: CatalogTable): string[] {
  const words = splitNameWords(name).replace(TABLE_AFFIX, "");
  const singulars = [words.replace(/ies$/, "y"), words.replace(/es$/, ""), words.replace(/s$/, "")];
  return [...new Set([words, ...singulars, words.replace(/people$/, "person")])];
}

/** Splits `billing_customer_id` into `billing customer` and `id`, and `o_orderkey` into `o order` and `key`. */
function splitKeySuffix(column: string): { stem: string; suffix: string } {
  // `id_customer` and `fk_customer` mean `customer_id`.
  const words = splitNameWords(column)
    .replace(/^(?:id|fk) (.+?)(?: id)?$/, "$1 id")
    .replace(/ fk$/, " id");
  const suffix = KEY_SUFFIXES.filter((candidate) => words.endsWith(candidate)).at(-1) ?? "";
  return { stem: words.slice(0, words.length - suffix.length).trim(), suffix };
}

/** Returns the length of the longest of `entityNames` that `stem` ends in, or 0. */
const scoreStem = (stem: string, entityNames: string[]): number =>
  Math.max(0, ...entityNames.filter((entity) => ` ${stem}`.endsWith(` ${entity}`)).map(({ length }) => length));

const removeColumnPrefix = (column: string): string => splitNameWords(column).replace(COLUMN_PREFIX, "");

/** Returns the declared keys or, if there are none, the columns that are named like the table's own identifier. */
function listCandidateKeys(table: CatalogTable, entityNames: string[]): string[][] {
  if (table.primaryKey) return [table.primaryKey, ...table.uniqueKeys];
  const identifiers = table.columns.filter(({ name }) => {
    const { stem, suffix } = splitKeySuffix(removeColumnPrefix(name));
    return (
      suffix && (!stem || entityNames.some((entity) => (stem.length > 3 ? entity.startsWith(stem) : entity === stem)))
    );
  });
  return [...table.uniqueKeys, ...identifiers.map(({ name }) => [name])];
}

/** Scores `column` as a reference to `parentColumn`. A column that names the parent's table outranks an equal name. */
function scoreColumn(column: string, parentColumn: string, entityNames: string[]): number {
  const [own, theirs] = [splitKeySuffix(column), splitKeySuffix(removeColumnPrefix(parentColumn))];
  const entityScore = own.suffix && own.suffix === theirs.suffix ? scoreStem(own.stem, entityNames) : 0;
  if (entityScore > 0) return 2 + entityScore;
  // A bare `id` or `name` is in every table.
  const isSpecific = theirs.stem !== "" && !/^(?:name|title|email|date)$/.test(theirs.stem);
  if (isSpecific && ` ${splitNameWords(column)}`.endsWith(` ${removeColumnPrefix(parentColumn)}`)) return 2;
  return theirs.suffix === "code" && entityNames.includes(splitNameWords(column)) ? 1 : 0;
}

function proposeForParent(table: CatalogTable, parent: CatalogTable): Proposal[] {
  const entityNames = listEntityNames(parent);
  const names = table.columns.map(({ name }) => name);
  const isSelf = table === parent;
  const isOwnKey = (columns: string[]): boolean =>
    listCandidateKeys(table, listEntityNames(table))[0]?.every((column) => columns.includes(column)) ?? false;
  return listCandidateKeys(parent, entityNames).flatMap((parentColumns): Proposal[] => {
    const [parentColumn = "", second] = parentColumns;
    if (second !== undefined) {
      const columns = parentColumns.flatMap(
        (expected) => names.find((name) => splitNameWords(name) === splitNameWords(expected)) ?? [],
      );
      const isComplete = columns.length === parentColumns.length && !isSelf && !isOwnKey(columns);
      return isComplete ? [{ columns, parent, parentColumns, score: 1 }] : [];
    }
    return names.flatMap((column) => {
      if (isSelf && column === parentColumn) return [];
      const score = scoreColumn(column, parentColumn, isSelf ? [...entityNames, "parent", "manager"] : entityNames);
      // Two tables with the same key do not show which is the parent.
      const isAmbiguous = score <= 2 && score > 0 && isOwnKey([column]);
      return score > 0 && !isAmbiguous ? [{ columns: [column], parent, parentColumns, score }] : [];
    });
  });
}

/** Returns the likeliest parent of each set of columns first, and composite keys before single columns. */
export function proposeForeignKeys(table: CatalogTable, tables: CatalogTable[]): Proposal[] {
  // A view often repeats the key of a table, so the table is tried first.
  const getDistance = ({ parent }: Proposal): number =>
    Number(parent.isView) + 2 * Number(parent.schema !== table.schema);
  const proposals = tables
    .flatMap((parent) => proposeForParent(table, parent))
    .sort((a, b) => b.columns.length - a.columns.length || b.score - a.score || getDistance(a) - getDistance(b));
  return [...Map.groupBy(proposals, ({ columns }) => JSON.stringify(columns)).values()].flatMap((group) =>
    group.slice(0, MAX_PARENTS_PER_KEY),
  );
}
