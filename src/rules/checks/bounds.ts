import { RulesetError } from "../diagnostics.ts";
import { castToText } from "../expressions/calls.ts";
import { call, createLiteral } from "../expressions/expression.ts";
import { unifyTypes } from "../expressions/typing.ts";
import { inferLiteralType } from "../scalar.ts";
import { compileExpression, createScope } from "../scope.ts";
import { isTime } from "../value-type.ts";
import { buildCellTest, type ColumnCheck, getCheckValue } from "./check.ts";

const BOUNDS = {
  min: {
    operator: ">=",
    requirement: "at least",
    violation: "below the minimum of",
    timeViolation: "before the earliest date,",
    heading: "below",
    timeHeading: "before",
  },
  max: {
    operator: "<=",
    requirement: "at most",
    violation: "above the maximum of",
    timeViolation: "after the latest date,",
    heading: "above",
    timeHeading: "after",
  },
  gt: {
    operator: ">",
    requirement: "above",
    violation: "which is not above",
    timeViolation: "which is not after",
    heading: "not above",
    timeHeading: "not after",
  },
  lt: {
    operator: "<",
    requirement: "below",
    violation: "which is not below",
    timeViolation: "which is not before",
    heading: "not below",
    timeHeading: "not before",
  },
};

function createBoundCheck(name: keyof typeof BOUNDS): ColumnCheck {
  return async (column) => {
    const { catalog, index, field, source } = column;
    const rawText = getCheckValue(source[name]);
    if (rawText === undefined) throw new RulesetError(`${name} needs a value.`);
    const isExpression = rawText.startsWith("$");
    const limit = isExpression
      ? await compileExpression(catalog, null, rawText)
      : createLiteral(rawText.normalize("NFC"));
    const hints = createScope(catalog, null);
    const samples = limit.kind === "param" ? hints.samples(limit.name) : [rawText];
    if (field.untyped && samples?.some((sample) => inferLiteralType(sample).name !== "text")) {
      throw new RulesetError(
        `${field.label} has no type, so ${name} would compare it as text, in which 9 comes after 10. Give it a \`type\`.`,
      );
    }
    const operands = unifyTypes([catalog.createReference(index), limit], hints, true);
    const { operator, requirement, violation, timeViolation, heading, timeHeading } = BOUNDS[name];
    const isMoment = isTime(field.type) || field.type.name === "time";
    const displayedLimit =
      limit.kind === "param" ? { param: limit.name } : isExpression ? { value: castToText(limit) } : rawText;
    const messageSuffix = [
      `, ${isMoment ? timeViolation.replace("date", field.type.name === "time" ? "time" : "date") : violation} `,
      displayedLimit,
    ];
    return buildCellTest(
      column,
      call(operator, operands),
      messageSuffix,
      `is ${requirement} ${rawText}`,
      `is ${isMoment ? timeHeading : heading} ${isExpression ? rawText.replaceAll("$", "") : rawText}`,
    );
  };
}

export const min = createBoundCheck("min");
export const max = createBoundCheck("max");
export const gt = createBoundCheck("gt");
export const lt = createBoundCheck("lt");
