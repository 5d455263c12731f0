// Substitutes `$name` and `${name}` in a reference's path or table name.
import { AssayError } from "../lib/errors.ts";
import type { ParameterValues } from "./table.ts";

/** A `$` before anything but a parameter's name is left as it is. */
export function interpolateParameters(text: string, params: ParameterValues): string {
  return text.replace(/\$(?:\{(\w+)\}|(\w+))/g, (rawText, braced?: string, bare?: string) => {
    const name = braced ?? bare ?? "";
    if (!Object.hasOwn(params, name)) return rawText;
    const value = params[name];
    if (typeof value === "string" && value !== "") return value;
    throw new AssayError("invalid_parameter", `The source's name uses $${name}, which must then be one value.`);
  });
}

/** Throws if `path` could resolve outside its connection's root. */
export function assertRelativePath(path: string): void {
  if (/^([/\\]|[a-z][\w+.-]*:[/\\])/i.test(path) || path.split(/[/\\]/).includes("..") || /\p{Cc}/u.test(path)) {
    throw new AssayError(
      "forbidden",
      'A path must be relative to its connection, with no ".." and no control character.',
    );
  }
}
