// Binds a value to each directive of an output template.
import { formatCount } from "../lib/format.ts";
import { RulesetError } from "./diagnostics.ts";
import type { Expression } from "./expressions/expression.ts";
import type { BoundTemplate } from "./output-plan.ts";
import type { Segment } from "./template.ts";
import { describeValueType, isNumber, isTime } from "./value-type.ts";

/** Returns each segment's value index, or null for a literal. Directives of one date, such as `%d-%b-%Y`, share one. */
function getValueIndexes(segments: Segment[]): (number | null)[] {
  let valueIndex = -1;
  let units = new Set<string>();
  return segments.map((segment) => {
    if (segment.form === "literal") return null;
    const unit = "unit" in segment ? segment.unit : undefined;
    if (!unit || units.size === 0 || units.has(unit)) {
      valueIndex += 1;
      units = new Set();
    }
    if (unit) units.add(unit);
    return valueIndex;
  });
}

export const countTemplateValues = (segments: Segment[]): number =>
  new Set(getValueIndexes(segments).filter((valueIndex) => valueIndex !== null)).size;

export function bindTemplate(segments: Segment[], values: Expression[]): BoundTemplate {
  const expectedCount = countTemplateValues(segments);
  if (expectedCount !== values.length)
    throw new RulesetError(`The template takes ${formatCount(expectedCount, "value")}, not ${values.length}.`);
  return getValueIndexes(segments).map((valueIndex, index) => {
    const segment = segments[index] as Segment;
    const value = valueIndex === null ? null : (values[valueIndex] as Expression);
    const isDate = "unit" in segment;
    if (value && segment.form !== "text" && !(isDate ? isTime : isNumber)(value.type)) {
      const actual = `Value ${Number(valueIndex) + 1} of the template is ${describeValueType(value.type)}`;
      throw new RulesetError(`${actual}, where it writes ${isDate ? "a date" : "a number"}. Give its column a type.`);
    }
    return { segment, value };
  });
}

function getSegmentWidth(segment: Segment): number | null {
  if (segment.form === "literal") return [...segment.text].length;
  if (segment.form === "name") return Math.max(...segment.names.map((name) => [...name].length));
  return "digits" in segment ? segment.digits : segment.width;
}

/** Returns the maximum output width in characters, or null if a directive has no width. */
export function getTemplateWidth(template: BoundTemplate): number | null {
  const widths = template.map(({ segment }) => getSegmentWidth(segment));
  return widths.includes(null) ? null : widths.reduce((sum: number, width) => sum + Number(width), 0);
}
