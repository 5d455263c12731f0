// The registry of check kinds, keyed by their names in a ruleset.
import type { ColumnSource, RuleSource } from "../schema.ts";
import { aggregate } from "./aggregate.ts";
import { assert } from "./assert.ts";
import { gt, lt, max, min } from "./bounds.ts";
import type { ColumnCheck, RuleKind } from "./check.ts";
import { compare } from "./compare.ts";
import { determines } from "./determines.ts";
import { grain, unique } from "./grain.ts";
import { header } from "./header.ts";
import { length } from "./length.ts";
import { matches } from "./matches.ts";
import { inSet, notInSet } from "./membership.ts";
import { pattern } from "./pattern.ts";
import { required } from "./required.ts";
import { sql } from "./sql.ts";
import { template } from "./template.ts";
import { type } from "./type.ts";

export const columnChecks = {
  type,
  required,
  unique,
  min,
  max,
  gt,
  lt,
  length,
  in: inSet,
  not_in: notInSet,
  pattern,
  template,
} satisfies Partial<Record<keyof ColumnSource, ColumnCheck>>;

export const ruleKinds = { assert, grain, determines, matches, compare, aggregate, sql, header } satisfies Partial<
  Record<keyof RuleSource, RuleKind>
>;

export const getTypedKeys = <Table extends object>(table: Table): (keyof Table)[] =>
  Object.keys(table) as (keyof Table)[];
