// A reference evaluator in plain JavaScript, with generators of rules that can evaluate themselves.
import * as fc from "fast-check";

export const TYPE_ERROR = Symbol("type error");
const EVALUATION_ERROR = Symbol("evaluation error");
const ONE = 10n ** 12n;

const trimSpaces = (text) => text.replace(/^[ \t\u00a0]+|[ \t\u00a0]+$/g, "");

/** Numbers are represented as integer multiples of 1e-12. */
export function readNumber(text, scale, takesFraction) {
  const pattern = takesFraction ? /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d{1,3}))?$/ : /^([+-]?)(\d+)$/;
  const [match, sign, whole, fraction = "", exponent = "0"] = pattern.exec(trimSpaces(text)) ?? [];
  if (!match) return TYPE_ERROR;
  const [digits, shift] = [BigInt(whole + fraction), Number(exponent) - fraction.length + scale];
  if (shift < 0 && digits % 10n ** BigInt(-shift) !== 0n) return TYPE_ERROR;
  const units = shift < 0 ? digits / 10n ** BigInt(-shift) : digits * 10n ** BigInt(shift);
  return units >= 10n ** 38n ? TYPE_ERROR : ((sign === "-" ? -units : units) * ONE) / 10n ** BigInt(scale);
}

export const columns = {
  i: { type: "integer" },
  j: { type: "integer" },
  d: { type: "decimal", scale: 2 },
  s: {},
  t: {},
};

export function readRow(cells) {
  const read = ([name, { type, scale = 0 }]) => {
    if (trimSpaces(cells[name]) === "") return [name, null];
    return [name, type ? readNumber(cells[name], scale, type === "decimal") : cells[name].normalize("NFC")];
  };
  return Object.fromEntries(Object.entries(columns).map(read));
}

const numberCell = fc.constantFrom("0", "1", "2", "02", " 3", "-1", "7", "", "x", "1.5");
const textCell = fc.constantFrom("a", "b", "A", "a ", "é", "e\u0301", "", " ", "ab");
export const arbitraryRow = fc.record({
  i: numberCell,
  j: numberCell,
  d: fc.constantFrom("0", "1.5", "1.50", "2", "-0.25", "1.255", ""),
  s: textCell,
  t: textCell,
});

const createNode = (sql, parts, value) => ({ sql, reads: parts.flatMap(({ reads }) => reads), value });
const createColumnNode = (name) => ({ sql: name, reads: [name], value: (row) => row[name] });
const createStrictNode = (sql, parts, evaluate) =>
  createNode(sql, parts, (row) => {
    const values = parts.map(({ value }) => value(row));
    return values.includes(EVALUATION_ERROR) ? EVALUATION_ERROR : values.includes(null) ? null : evaluate(...values);
  });
const createLogicalNode = (operator, decisive) => (a, b) =>
  createNode(`(${a.sql} ${operator} ${b.sql})`, [a, b], (row) => {
    const values = [a.value(row), b.value(row)];
    return (
      [decisive, EVALUATION_ERROR, null].find((outcome) => values.includes(outcome)) ??
      (values.includes(null) ? null : !decisive)
    );
  });
const coalesce = (a, b) => createNode(`coalesce(${a.sql}, ${b.sql})`, [a, b], (row) => a.value(row) ?? b.value(row));
const createCaseNode = (test, a, b) =>
  createNode(`CASE WHEN ${test.sql} THEN ${a.sql} ELSE ${b.sql} END`, [test, a, b], (row) => {
    const chosen = test.value(row);
    return chosen === EVALUATION_ERROR ? EVALUATION_ERROR : (chosen ? a : b).value(row);
  });
const isMissing = (a) =>
  createNode(`(${a.sql} IS NULL)`, [a], (row) =>
    a.value(row) === EVALUATION_ERROR ? EVALUATION_ERROR : a.value(row) === null,
  );

const comparisons = { "=": (a, b) => a === b, "<>": (a, b) => a !== b, "<": (a, b) => a < b, ">=": (a, b) => a >= b };
const operators = { "+": (a, b) => a + b, "-": (a, b) => a - b, "%": (a, b) => (b === 0n ? EVALUATION_ERROR : a % b) };
const buildArbitrary = (make, ...parts) => fc.tuple(...parts).map((generated) => make(...generated));
const arbitraryKey = (table) => fc.constantFrom(...Object.keys(table));
/** In a test for emptiness, the length of missing text is 0. */
const asEmptinessTest = (operand, other) => (other.sql === "0" && operand.ifMissingIsEmpty) || operand;
const compare = (sign, a, b) =>
  createStrictNode(`(${a.sql} ${sign} ${b.sql})`, [asEmptinessTest(a, b), asEmptinessTest(b, a)], comparisons[sign]);
const orEmpty = (text) => text.ifMissingIsEmpty ?? createNode(text.sql, [text], (row) => text.value(row) ?? "");
const getLength = (text) => createStrictNode(`length(${text.sql})`, [text], (value) => BigInt([...value].length) * ONE);
const calculate = (sign, a, b) => createStrictNode(`(${a.sql} ${sign} ${b.sql})`, [a, b], operators[sign]);
const concatenate = (a, b) => createStrictNode(`(${a.sql} || ${b.sql})`, [a, b], (x, y) => x + y);
const toLower = (text) => createStrictNode(`lower(${text.sql})`, [text], (value) => value.toLowerCase());
const fromTexts =
  (build) =>
  (...texts) => ({ ...build(...texts), ifMissingIsEmpty: build(...texts.map(orEmpty)) });
const shallow = { maxDepth: 2, depthIdentifier: "expression" };

export const { condition } = fc.letrec((tie) => ({
  number: fc.oneof(
    shallow,
    fc.constantFrom(
      ...["i", "j", "d"].map(createColumnNode),
      ...["0", "2", "1.5"].map((text) => createNode(text, [], () => readNumber(text, 2, true))),
    ),
    buildArbitrary(
      (sign, a, b) => ({
        ...calculate(sign, a, b),
        ifMissingIsEmpty: sign === "+" && calculate(sign, a.ifMissingIsEmpty || a, b.ifMissingIsEmpty || b),
      }),
      arbitraryKey(operators),
      tie("number"),
      tie("number"),
    ),
    buildArbitrary(
      (a, b) => createStrictNode(`(${a.sql} * ${b.sql})`, [a, b], (x, y) => (x * y) / ONE),
      tie("number"),
      fc.constantFrom("i", "d").map(createColumnNode),
    ),
    buildArbitrary(fromTexts(getLength), tie("text")),
    buildArbitrary(coalesce, tie("number"), tie("number")),
    buildArbitrary(createCaseNode, tie("condition"), tie("number"), tie("number")),
  ),
  text: fc.oneof(
    shallow,
    fc.constantFrom(
      createColumnNode("s"),
      createColumnNode("t"),
      createNode("'a'", [], () => "a"),
    ),
    buildArbitrary(fromTexts(toLower), tie("text")),
    buildArbitrary(fromTexts(concatenate), tie("text"), tie("text")),
    buildArbitrary(coalesce, tie("text"), tie("text")),
  ),
  condition: fc.oneof(
    { maxDepth: 2 },
    buildArbitrary(compare, arbitraryKey(comparisons), tie("number"), tie("number")),
    buildArbitrary(compare, arbitraryKey(comparisons), tie("text"), tie("text")),
    buildArbitrary(
      (a) => createStrictNode(`(${a.sql} IN ('a', 'é'))`, [a], (text) => ["a", "é"].includes(text)),
      tie("text"),
    ),
    buildArbitrary(
      (sign, a) => createStrictNode(`(${a.sql} ${sign} '')`, [orEmpty(a)], (text) => comparisons[sign](text, "")),
      arbitraryKey(comparisons),
      tie("text"),
    ),
    buildArbitrary((a) => createStrictNode(`(NOT ${a.sql})`, [a], (value) => !value), tie("condition")),
    buildArbitrary(isMissing, tie("number")),
    buildArbitrary(createLogicalNode("AND", false), tie("condition"), tie("condition")),
    buildArbitrary(createLogicalNode("OR", true), tie("condition"), tie("condition")),
  ),
}));

const findMatchingRows = (rows, row, names) => rows.filter((other) => names.every((name) => other[name] === row[name]));
const hasMissing = (row, names) => names.some((name) => row[name] === null);
const arbitraryColumns = fc.subarray(Object.keys(columns), { minLength: 1, maxLength: 2 });

/** `holds` returns true, false or, to skip the row, null. `visibleRows` are the rows in the rule's scope. */
const kinds = [
  buildArbitrary(
    (test, missing) => ({
      source: { assert: test.sql, missing },
      reads: test.reads,
      holds: (row) => test.value(row) ?? (missing === "fail" ? false : null),
    }),
    condition,
    fc.constantFrom("skip", "fail"),
  ),
  buildArbitrary(
    (grain, skips) => ({
      source: { grain, ...(skips && { missing: "skip" }) },
      reads: grain,
      holds: (row, visibleRows) =>
        skips && hasMissing(row, grain) ? null : findMatchingRows(visibleRows, row, grain).length === 1,
    }),
    arbitraryColumns,
    fc.boolean(),
  ),
  buildArbitrary(
    (from, to, flag) => ({
      source: { determines: { from, to }, flag },
      reads: [...from, ...to],
      holds(row, visibleRows) {
        if (hasMissing(row, from)) return null;
        const group = findMatchingRows(visibleRows, row, from);
        const own = findMatchingRows(group, row, to);
        const others = group.filter((other) => !own.includes(other));
        const keyedRows = visibleRows.filter((other) => !hasMissing(other, from));
        const getCountDifference = (rows, other) =>
          findMatchingRows(rows, row, to).length - findMatchingRows(rows, other, to).length;
        return flag === "group"
          ? others.length === 0
          : others.every((other) => (getCountDifference(group, other) || getCountDifference(keyedRows, other)) > 0);
      },
    }),
    arbitraryColumns,
    arbitraryColumns,
    fc.constantFrom("group", "minority"),
  ),
  buildArbitrary(
    (by) => ({
      source: { aggregate: "sum(d) <= count(*)", by },
      reads: [...by, "d"],
      holds(row, visibleRows) {
        const group = findMatchingRows(visibleRows, row, by);
        return group.every(({ d }) => d === null)
          ? false
          : group.reduce((sum, { d }) => sum + (d ?? 0n), 0n) <= BigInt(group.length) * ONE;
      },
    }),
    arbitraryColumns,
  ),
  buildArbitrary(
    ([localColumn, foreignColumn], max) => ({
      source: { matches: { table: "data", on: { [localColumn]: foreignColumn }, max } },
      reads: [localColumn],
      holds(row, _, all) {
        const partners = all.filter((other) => other[foreignColumn] === row[localColumn]).length;
        return row[localColumn] === null ? null : partners <= max && partners >= Math.min(1, max);
      },
    }),
    fc.constantFrom(["i", "j"], ["i", "d"], ["s", "t"]),
    fc.nat(2),
  ),
];

export const rule = fc.record({
  kind: fc.oneof({ arbitrary: kinds[0], weight: 3 }, ...kinds.slice(1)),
  when: fc.option(condition, { freq: 2 }),
  needsLast: fc.boolean(),
});

/** Returns each row's outcome. `failedBefore` holds the outcomes of the rule named in `needs`. */
export function evaluateRule({ kind, when }, rows, failedBefore) {
  const hasTypeError = (row, names) => names.some((name) => row[name] === TYPE_ERROR);
  const gated = rows.map((row, index) => {
    if (failedBefore?.[index] === "failed" || (when && hasTypeError(row, when.reads))) return "skipped";
    if (when && when.value(row) !== true) return when.value(row) === EVALUATION_ERROR ? "failed" : "skipped";
    return hasTypeError(row, kind.reads) ? "skipped" : undefined;
  });
  const visibleRows = rows.filter((_, index) => !gated[index]);
  return rows.map((row, index) => {
    const holds = gated[index] ?? kind.holds(row, visibleRows, rows);
    return gated[index] ?? (holds === null ? "skipped" : holds === true ? "passed" : "failed");
  });
}
