// Parses SQL text with PostgreSQL's own grammar. The text is never executed.
import { RulesetError } from "../diagnostics.ts";

/** A node of a syntax tree. The binder rejects the nodes that it does not know. */
// biome-ignore lint/suspicious/noExplicitAny: an external tree with dozens of node shapes
export type SyntaxNode = Record<string, any>;

const MAX_CHARACTERS = 100_000;
const MAX_BRACKETS = 32;
export const MAX_DEPTH = 100;
/** PostgreSQL truncates a longer name. */
const MAX_NAME_BYTES = 63;
const QUOTING_HINT = 'A column name with blanks or signs, or that is a word of SQL such as "end", needs double quotes.';

/** The syntax of other databases, and how PostgreSQL writes it. */
const SYNTAX_HINTS: [RegExp, string][] = [
  [/\binterval\s+[-\d($]/i, "An interval is written INTERVAL '3 days', or n * INTERVAL '1 day'."],
  [/\bqualify\b/i, "There is no QUALIFY: filter a subquery instead."],
  [/\b(?:group|order) by all\b/i, "List the columns in place of ALL."],
  [/\b(?:ignore|respect) nulls\b/i, "A window function cannot skip missing values. Filter those rows out with `when`."],
  [/\b(?:rlike|regexp|glob)\s/i, "Match a pattern with ~, LIKE or SIMILAR TO."],
  [/(?:^|[(,=]|select)\s*\[/i, "An array is written ARRAY[1, 2]."],
];

/** These are reserved for roles and privileges, which a ruleset does not have, so they name columns. */
const COLUMN_KEYWORDS = /^(?:user|grant|(?:current|session|system)_user|current_(?:role|schema|catalog))$/i;

const WORD = String.raw`[A-Za-z_\P{ASCII}][\w$\P{ASCII}]*`;
const TOKEN = new RegExp(
  String.raw`e'(?:[^'\\]|\\.)*'|'[^']*'|\$(?<tag>[a-z_]*)\$.*?\$\k<tag>\$|--[^\n]*|/\*.*?\*/|\d[\w.]*|(?<list>in\s*)?\$(?<parameter>\w+)|(?<tryCast>try_cast\s*\()|"(?<quoted>(?:[^"]|"")*)"|(?<word>${WORD})|[()]`,
  "gisu",
);

let parser: typeof import("libpg-query") | undefined;

export function checkSizeLimits(text: string): void {
  if (text.length > MAX_CHARACTERS) throw new RulesetError(`An expression has at most ${MAX_CHARACTERS} characters.`);
  if (text.includes("\0")) throw new RulesetError("An expression cannot hold a NUL character.");
  let depth = 0;
  for (const [token] of text.matchAll(/'[^']*'|"[^"]*"|--.*|[([)\]]|\b(?:case|end)\b/gi)) {
    if (/^(?:[([]|case)$/i.test(token)) depth += 1;
    if (/^(?:[)\]]|end)$/i.test(token)) depth = Math.max(0, depth - 1);
    if (depth > MAX_BRACKETS) throw new RulesetError(`Brackets and CASE nest at most ${MAX_BRACKETS} deep.`);
  }
}

interface RewrittenText {
  sql: string;
  parameters: { name: string; isList: boolean }[];
  /** The names as they were written, by the form in which the parser returns them. */
  spellings: Map<string, string>;
}

/** Rewrites what the language adds to PostgreSQL's grammar: named parameters, `IN $list`, `TRY_CAST` and long names. */
function rewriteExtensions(text: string): RewrittenText {
  const parameters: RewrittenText["parameters"] = [];
  const spellings = new Map<string, string>();
  const closers: string[] = [];
  const sql = text.replace(TOKEN, (token, ...captures) => {
    const { list, parameter, tryCast, quoted, word } = captures.at(-1) as Record<string, string | undefined>;
    if (parameter) {
      const reference = `$${parameters.push({ name: parameter, isList: Boolean(list) })} `;
      return list ? `IN (${reference})` : reference;
    }
    if (token === ")") return closers.pop() ?? token;
    if (token === "(" || tryCast) closers.push(tryCast ? "))" : ")");
    if (tryCast) return "try_cast(CAST(";
    const name = word ?? quoted?.replaceAll('""', '"');
    if (name === undefined) return token;
    if (Buffer.byteLength(name) > MAX_NAME_BYTES) {
      const placeholder = `\u0001${spellings.size}`;
      spellings.set(placeholder, name);
      return `"${placeholder}"`;
    }
    const folded = word?.replace(/[A-Z]/g, (letter) => letter.toLowerCase()) ?? name;
    // A word in capitals may be a keyword that is spelled like the column.
    if (!spellings.has(folded) || name !== name.toUpperCase()) spellings.set(folded, name);
    return word && COLUMN_KEYWORDS.test(word) ? `"${word}"` : token;
  });
  return { sql, parameters, spellings };
}

const NAME_PROPERTIES = new Set(["relname", "aliasname", "ctename", "name"]);
const NAME_LISTS = new Set(["fields", "colnames", "aliascolnames", "usingClause"]);

/** Restores the written names of columns, tables and parameters, because messages display them. */
function restoreNames(node: SyntaxNode, rewritten: RewrittenText, depth = 0): void {
  if (depth > 20 * MAX_DEPTH) throw new RulesetError(`An expression nests at most ${MAX_DEPTH} deep.`);
  const restore = (name: string): string => rewritten.spellings.get(name) ?? name;
  for (const [key, value] of Object.entries(node)) {
    if (key === "ParamRef") Object.assign(value, rewritten.parameters[value.number - 1]);
    else if (NAME_LISTS.has(key)) {
      for (const { String: name } of value) if (name) name.sval = restore(name.sval);
    } else if (typeof value === "object") restoreNames(value, rewritten, depth + 1);
    else if (NAME_PROPERTIES.has(key)) node[key] = restore(value);
  }
}

function parseStatement(sql: string, text: string): SyntaxNode {
  let statements: SyntaxNode[];
  try {
    statements = parser?.parseSync(sql).stmts ?? [];
  } catch (error) {
    const { message } = error as Error;
    if (/stack depth|memory exhausted/.test(message))
      throw new RulesetError(`An expression nests at most ${MAX_DEPTH} deep.`);
    const [, hint = QUOTING_HINT] = SYNTAX_HINTS.find(([pattern]) => pattern.test(text)) ?? [];
    throw new RulesetError(`This is not valid SQL: ${message}. ${hint}`, /at or near "(.*)"/s.exec(message)?.[1]);
  }
  const select = statements[0]?.stmt.SelectStmt;
  if (!select || statements.length > 1) throw new RulesetError("Only one SELECT is allowed here.");
  return select;
}

/** Returns the `SelectStmt` of `text`. */
export async function parseQuery(text: string): Promise<SyntaxNode> {
  checkSizeLimits(text);
  if (!parser) {
    // Loading takes 35 ms, which a ruleset with no expression need not spend.
    const loaded = await import("libpg-query");
    await loaded.loadModule();
    parser = loaded;
  }
  const rewritten = rewriteExtensions(text);
  const select = parseStatement(rewritten.sql.trim() || ";", text);
  restoreNames(select, rewritten);
  return select;
}

async function parseClause(sql: string, clause: string): Promise<SyntaxNode> {
  const select = await parseQuery(sql);
  const isSingleExpression =
    select.targetList?.length === 1 &&
    !select.targetList[0].ResTarget.name &&
    Object.keys(select).every((key) => ["targetList", "limitOption", "op", clause].includes(key));
  if (!isSingleExpression) throw new RulesetError(`Expected one expression. ${QUOTING_HINT}`);
  return select;
}

export async function parseExpression(text: string): Promise<SyntaxNode> {
  if (text.trim() === "") throw new RulesetError("The expression is empty.");
  return (await parseClause(`SELECT ${text}`, "targetList")).targetList[0].ResTarget.val;
}

export async function parseOrdering(text: string): Promise<SyntaxNode[]> {
  return (await parseClause(`SELECT 1 ORDER BY ${text}`, "sortClause")).sortClause;
}

/** Parses a function's definition. The parser is loaded by then, because the function's caller has been parsed. */
export const parseTemplate = (template: string): SyntaxNode =>
  parseStatement(`SELECT ${template}`, template).targetList[0].ResTarget.val;

/** Returns the texts of a list of `String` nodes, with `*` for a star. */
export const getNames = (nodes: SyntaxNode[] | undefined): string[] =>
  (nodes ?? []).map((node) => node.String?.sval ?? "*");

/** Returns the type of a node, which is its only key, and its content. */
export const unwrapNode = (node: SyntaxNode): [tag: string, body: SyntaxNode] =>
  Object.entries(node)[0] as [string, SyntaxNode];
