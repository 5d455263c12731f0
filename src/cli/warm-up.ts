// Imported first, this opens DuckDB on another thread while the other modules load and the ruleset is read.
import { checkRegex } from "../rules/expressions/duckdb-parser.ts";

// An error is ignored here, because the next caller of `checkRegex` receives it.
void checkRegex("").catch(() => undefined);
