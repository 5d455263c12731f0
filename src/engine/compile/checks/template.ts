import type { Segment } from "../../../rules/template.ts";
import { FAILED, SKIPPED } from "../outcome-builder.ts";
import { NO_SUCH_DAY, TOO_LONG, WRONG_WEEKDAY } from "../sql/template.ts";
import type { CheckCompiler } from "./compiled-check.ts";

const REASON_BY_CODE: Record<number, string> = {
  [TOO_LONG]: "expected nothing more",
  [NO_SUCH_DAY]: "that month has no such day",
  [WRONG_WEEKDAY]: "that date falls on another day of the week",
};

/** The description never quotes the cell, which may be sensitive. */
function describeSegment(segment: Segment): string {
  if (segment.form === "literal") return segment.text.trim() === "" ? "a blank" : `the text "${segment.text}"`;
  if (segment.form === "clock") return segment.expected;
  if (segment.form === "name") return `the name of a ${segment.unit}, such as ${segment.names[0]}`;
  const decimals = segment.decimals === null ? "" : ` with ${segment.decimals} decimals after a point`;
  const description = { integer: "a whole number", text: "text", decimal: `a number${decimals}` }[segment.form];
  return segment.width === null ? description : `${description}, ${segment.width} characters wide`;
}

export const compileTemplateCheck: CheckCompiler<"template"> = ({ view, check, outcomeBuilder }) => {
  const segments = view.views.field(check.field).template ?? [];
  const { errorCode, position } = view.parser.parseTemplate(check.field);
  outcomeBuilder.blockIfInvalid([check.field]);
  outcomeBuilder.addStep(`${view.cell(check.field).value} IS NULL`, SKIPPED);
  outcomeBuilder.addStep(`${errorCode} IS NOT NULL`, FAILED);
  return {
    facts: [errorCode, position],
    explain(read) {
      const code = Number(read(errorCode));
      const reason = REASON_BY_CODE[code] ?? `expected ${describeSegment(segments[code] as Segment)}`;
      return { position: Number(read(position)), reason, suffix: ` At position ${read(position)}, ${reason}.` };
    },
  };
};
