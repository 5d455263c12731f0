import { AssayError } from "../../lib/errors.ts";
import type { QuerySyntax } from "../source-query.ts";

export const mysqlSyntax: QuerySyntax = {
  nameParts: ["database", "table"],
  // The last alternative keeps a `$` within a name as part of the name.
  skippedToken: /(?:--\s|#)[^\n]*|\/\*.*?\*\/|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`|\b(?!in\$)\w+\$[\w$]*/,
  emptyList: "SELECT NULL FROM DUAL WHERE false",
  quoteIdentifier: (name) => `\`${name.replaceAll("`", "``")}\``,
  // A hexadecimal literal has no character that could end it early.
  quoteText: (text) => `_utf8mb4 X'${Buffer.from(text).toString("hex")}'`,
  buildArray() {
    throw new AssayError("source_refused", "MySQL has no arrays, so a list parameter must follow IN.");
  },
};
