import type { Dialect } from "../../compile/sql/dialect.ts";
import { duckdbDialect } from "./dialect.ts";
import { normalizeUnlessStable } from "./normal-form.ts";

/** These overrides add planning work to each query, so they are faster only on large inputs. */
export const dialectForManyRows: Dialect = {
  ...duckdbDialect,
  isForManyRows: true,
  normalizeCells: normalizeUnlessStable,
  hashKeys: (keys) => `hash(${keys.join(", ")})`,
  buildList: (values) => `[${values.join(", ")}]`,
};
