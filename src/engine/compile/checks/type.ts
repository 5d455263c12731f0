import { formatCodePoint } from "../../../lib/code-point.ts";
import { getClockGaps } from "../../../lib/time-zones.ts";
import type { CellParseOptions, Field } from "../../../rules/plan.ts";
import { getScale, isNumber, isTime, MAX_DIGITS } from "../../../rules/value-type.ts";
import { FAILED, SKIPPED } from "../outcome-builder.ts";
import { buildSeparatorPattern } from "../sql/numbers.ts";
import type { CheckCompiler } from "./compiled-check.ts";

function getSignAdvice(text: string, { accounting, overpunch }: CellParseOptions): string | undefined {
  if (!overpunch && /^\d{2,}[{}A-Rp-y]$/.test(text))
    return "If its last character is an overpunched sign, set input.overpunch to true.";
  const isAccounting = /^\(.*\)$|[-−–+]$|^[−–]|\p{Sc}|^[A-Z]{3} | [A-Z]{3}$/u.test(text) && /\d/.test(text);
  return !accounting && isAccounting
    ? "If it is an amount as ledgers print it, set input.accounting to true."
    : undefined;
}

function getNumberAdvice(text: string, { type }: Field, { decimal, thousands }: CellParseOptions): string | undefined {
  const ungrouped = thousands ? text.replace(new RegExp(buildSeparatorPattern(thousands), "gu"), "") : text;
  const plain = ungrouped.replace(decimal, ".");
  const [, whole, fraction = ""] =
    /^[+-]?0*(\d*)(?:\.(\d*))?$/.exec(text.includes(".") && decimal !== "." ? "x" : plain) ?? [];
  if (whole !== undefined && type.name !== "float" && whole.length + getScale(type) > MAX_DIGITS) {
    return `It has more than ${MAX_DIGITS - getScale(type)} digits before the point.`;
  }
  if (type.name === "decimal" && (fraction.length > getScale(type) || /^[+-]?[\d.]+e[+-]?\d+$/i.test(text))) {
    return `Nothing is rounded, and only ${getScale(type)} decimals fit: raise the column's scale, or make its type float.`;
  }
  if (/(?![0-9])\p{Nd}/u.test(text)) return "Its digits are not the plain 0 to 9: type the value afresh.";
  if (type.name === "integer" && /^(?:00?|0{4,})$/.test(fraction))
    return "If whole numbers are written with a point, make the column's type decimal, with scale 0.";
  if (!/^[+-]?\d[\d.,'’\s]*\d$/.test(text)) return undefined;
  const settings = [
    ...(type.name !== "integer" && /^[^,]*,\d+$/.test(text) && decimal !== ","
      ? ['the comma marks decimals, set input.decimal to ","']
      : []),
    ...(type.name !== "integer" && /^[^.]*\.\d+$/.test(text) && decimal !== "."
      ? ["the point marks decimals, change input.decimal"]
      : []),
    ...(/\d[.,'’\s]\d{3}(?!\d)/.test(ungrouped) ? ["its digits are grouped in thousands, set input.thousands"] : []),
  ];
  return settings.length > 0 ? `If ${settings.join("; if ")}.` : undefined;
}

/** Whether the text has a local time of day in an hour that `timezone` has skipped on some day. */
function mayBeSkippedTime(text: string, timezone: string): boolean {
  const [, hour] = /(?:^|[T ])(\d\d?):\d\d(?::[\d.,]+)?(?: ?am)?$/i.exec(text) ?? [];
  return hour !== undefined && getClockGaps(timezone).hours.has(Number(hour));
}

function getTimeAdvice(text: string, { type, format }: Field, { timezone }: CellParseOptions): string | undefined {
  const hasAmbiguousOrder = format === null && /^\d\d?[-/. ]\d\d?[-/. ]\d\d(?:\d\d)?(?!\d)/.test(text);
  if (hasAmbiguousOrder)
    return "The order of day and month is ambiguous: set the column's format, such as %m/%d/%Y or %d/%m/%Y.";
  if (type.name === "timestamp" && mayBeSkippedTime(text, timezone))
    return `The clocks in ${timezone} may have skipped that time. If the input has a fixed offset, set input.timezone to it, such as "+01:00".`;
  if (/^\d{5}(?:\.\d+)?$/.test(text))
    return "If it is a spreadsheet's day number, format the column as a date there, and save the file again.";
  if (format !== null) {
    return /%[md]/.test(format) && /(?<!\d)\d(?!\d)/.test(text)
      ? "The format wants two digits; %-d and %-m allow one."
      : undefined;
  }
  if (/^\d{4}-\d\d-\d\d$/.test(text)) return "The calendar has no such day.";
  return type.name === "date" && /\d:\d\d/.test(text)
    ? "It has a time of day, which takes the type timestamp."
    : undefined;
}

/** Text copied from a web page or an application often contains an invisible character. */
function getInvisibleCharacterAdvice(text: string): string | undefined {
  const [invisible] = /(?!\t)[\p{Cf}\p{Cc}]/u.exec(text) ?? [];
  return (
    invisible && `It holds a character that cannot be seen (${formatCodePoint(invisible)}): type the value afresh.`
  );
}

export const compileTypeCheck: CheckCompiler<"type"> = ({ view, check, outcomeBuilder }) => {
  const field = view.views.field(check.field);
  const { raw, value, isInvalid = "false" } = view.cell(check.field);
  outcomeBuilder.addStep(isInvalid, FAILED);
  outcomeBuilder.addStep(`${value} IS NULL`, SKIPPED);
  return {
    facts: [raw],
    explain(read) {
      const invisible = getInvisibleCharacterAdvice(read(raw) ?? "");
      if (invisible) return { suffix: ` ${invisible}` };
      const text = read(raw)?.trim() ?? "";
      const advice = isNumber(field.type)
        ? (getSignAdvice(text, view.table.parseOptions) ?? getNumberAdvice(text, field, view.table.parseOptions))
        : isTime(field.type)
          ? getTimeAdvice(text, field, view.table.parseOptions)
          : undefined;
      return { suffix: advice && ` ${advice}` };
    },
  };
};
