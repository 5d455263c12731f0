// The SQL compiler for each kind of check in a plan. `rules/checks/index.ts` maps a ruleset's keys to these kinds.
import type { Check } from "../../../rules/plan.ts";
import { compileAggregateCheck } from "./aggregate.ts";
import { compileFanoutCheck, compileShapeCheck, compileWhereCheck } from "./built-in.ts";
import { compileCompareCheck } from "./compare.ts";
import type { CheckCompiler } from "./compiled-check.ts";
import { compileDeterminesCheck } from "./determines.ts";
import { compileGrainCheck } from "./grain.ts";
import { compileMatchesCheck } from "./matches.ts";
import { compileSqlCheck } from "./sql.ts";
import { compileTemplateCheck } from "./template.ts";
import { compileTestCheck } from "./test.ts";
import { compileTypeCheck } from "./type.ts";

export const checkCompilers: { [Kind in Check["kind"]]: CheckCompiler<Kind> } = {
  type: compileTypeCheck,
  template: compileTemplateCheck,
  test: compileTestCheck,
  grain: compileGrainCheck,
  determines: compileDeterminesCheck,
  matches: compileMatchesCheck,
  compare: compileCompareCheck,
  aggregate: compileAggregateCheck,
  sql: compileSqlCheck,
  shape: compileShapeCheck,
  where: compileWhereCheck,
  fanout: compileFanoutCheck,
  // It reads no cell, so it needs no SQL.
  header: () => ({}),
};
