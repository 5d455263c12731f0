import { getAbbreviationError } from "../lib/time-zones.ts";
import type { Layer } from "./includes.ts";

/** Reports each `input.timezone` of the layer that is an abbreviation. */
export function rejectTimeZoneAbbreviations({ source, context }: Layer): void {
  const inputs = [
    { input: source.input, path: [] },
    ...Object.entries(source.tables ?? {}).map(([name, table]) => ({ input: table?.input, path: ["tables", name] })),
  ];
  for (const { input, path } of inputs) {
    const message = getAbbreviationError(input?.timezone ?? "");
    if (message) context.at(...path, "input", "timezone").report(message);
  }
}
