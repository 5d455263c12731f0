// The registry of functions and operators. Each is defined once, with its signature and its SQL for each engine.
import type { AggregateDefinition } from "./functions/aggregate-definition.ts";
import { aggregateFunctions } from "./functions/aggregates.ts";
import { arrayFunctions } from "./functions/arrays.ts";
import { conversionFunctions } from "./functions/conversions.ts";
import { datePartFunctions } from "./functions/date-parts.ts";
import { dateFunctions } from "./functions/dates.ts";
import type { FunctionDefinition, FunctionDefinitions, Signature } from "./functions/definition.ts";
import { formattingFunctions } from "./functions/formatting.ts";
import { intervalFunctions } from "./functions/intervals.ts";
import { jsonFunctions } from "./functions/json.ts";
import { logicFunctions } from "./functions/logic.ts";
import { mathFunctions } from "./functions/math.ts";
import { patternFunctions } from "./functions/patterns.ts";
import { textFunctions } from "./functions/text.ts";
import { validityFunctions } from "./functions/validity.ts";
import { windowFunctions } from "./functions/windows.ts";

export type { EvaluationErrorKind } from "./functions/definition.ts";

const scalarFunctions: FunctionDefinitions = {
  ...logicFunctions,
  ...conversionFunctions,
  ...mathFunctions,
  ...textFunctions,
  ...patternFunctions,
  ...validityFunctions,
  ...dateFunctions,
  ...datePartFunctions,
  ...intervalFunctions,
  ...formattingFunctions,
  ...arrayFunctions,
  ...jsonFunctions,
};

const aggregates = { ...aggregateFunctions, ...windowFunctions };

const entries: [string, Signature][] = [...Object.entries(scalarFunctions), ...Object.entries(aggregates)];

const canonicalNames = new Map(
  entries.flatMap(([name, { aliases = [] }]) => [name, ...aliases].map((alias) => [alias, name])),
);

/** The names by which a ruleset can call a function or an operator. */
export const publicFunctionNames = entries.flatMap(([name, { aliases = [], isInternal }]) =>
  isInternal ? [] : [name, ...aliases],
);

/** Returns the name under which `name` is registered, if it is. */
export const findCanonicalName = (name: string): string | undefined => canonicalNames.get(name);

export const getFunction = (name: string): FunctionDefinition => scalarFunctions[name] as FunctionDefinition;

export const findAggregate = (name: string): AggregateDefinition | undefined =>
  Object.hasOwn(aggregates, name) ? aggregates[name] : undefined;
