// Holds a key that is limited to rulesets to their own sources and destinations, and to its `sources`.

import type { Connections } from "../connectors/connections.ts";
import {
  coversLocation,
  getLocation,
  getSourceName,
  listNameParameters,
  substituteParameters,
} from "../connectors/location.ts";
import { AssayError } from "../lib/errors.ts";
import type { RunRequest } from "../model/run-request.ts";
import type { SourceReference } from "../model/table.ts";
import type { Parameter, Plan } from "../rules/plan.ts";
import { canAccessRuleset, type Principal } from "./access.ts";
import type { Context } from "./context.ts";
import { getActivePlans } from "./library/active-plans.ts";
import {
  BUILT_IN_PATTERNS,
  generalizeParameters,
  listOwnReferences,
  resolveParameters,
} from "./sensitivity/references.ts";
import { parseGrant } from "./source-grants.ts";

/** One name with no separator or wildcard. */
const PLAIN_VALUE = /^[\p{L}\p{M}\d_][\p{L}\p{M}\d_ :+-]*$/u;
const NUMERIC_VALUE = /^\d[\d_:TZ+-]*$/;

export type Access = "read" | "write";

/** What decides the values of the parameters in a reference. Null: the reference has no ruleset, as in a profile. */
export type Usage = null | {
  plan: Plan;
  /** Null: the plan is being published, so later runs can give any value. */
  params: NonNullable<RunRequest["params"]> | null;
  /** The tables that the caller replaces, from which a parameter may derive. */
  sentTables?: string[];
};

const listDestinations = ({ output }: Plan): SourceReference[] => output.named.flatMap(({ save }) => save ?? []);
const listReferences = (plan: Plan, access: Access): SourceReference[] =>
  access === "read" ? Object.values(listOwnReferences(plan)) : listDestinations(plan);

export const isSameReference = (left: SourceReference, right: SourceReference): boolean =>
  (["connection", "table", "path", "query"] as const).every((field) => left[field] === right[field]);

function covers(outer: SourceReference, inner: SourceReference, connections: Connections): boolean {
  // A query can read any table, so only the same query or the whole connection covers it.
  if (outer.query !== undefined) return isSameReference(outer, inner);
  const isWhole = outer.table === undefined && outer.path === undefined;
  if (isWhole && outer.connection === inner.connection) return true;
  if (inner.query !== undefined || outer.connection !== inner.connection) return false;
  return coversLocation(getLocation(outer, connections), getLocation(inner, connections));
}

/** How a derived parameter gets its value, in a form that is equal across versions. */
function describeDerivation({ fields, outline }: Plan, { derived }: Parameter): string {
  const table = outline.tables.find(({ name }) => name === derived?.table);
  return JSON.stringify([derived, table], (key, value) => (key === "field" ? fields[value]?.label : value));
}

/** Whether the name has text of its own beside its parameters, as `orders/$day.csv` has and `$name.csv` has not. */
function hasFixedPart(reference: SourceReference): boolean {
  const name = getSourceName(substituteParameters(reference, () => ""));
  return /[\p{L}\d]/u.test(reference.path === undefined ? name.replace(/^.*\./s, "") : name.replace(/\.[^/]*$/s, ""));
}

/** `own`: the value is the ruleset's. `variant`: the caller's, but it stays within the name. */
function classifyParameter(
  name: string,
  reference: SourceReference,
  { plan, params, sentTables = [] }: NonNullable<Usage>,
  ownPlan: Plan,
): "own" | "variant" | "foreign" {
  const [param, ownParam] = [plan, ownPlan].map(({ params: all }) => all.find((one) => one.name === name));
  const sent = params && Object.hasOwn(params, name) ? params[name] : undefined;
  if (sent === undefined && param?.derived) {
    const isUnchanged = ownParam && describeDerivation(plan, param) === describeDerivation(ownPlan, ownParam);
    const readsSentTable = plan.params.some(({ derived }) => derived && sentTables.includes(derived.table));
    return isUnchanged && !readsSentTable ? "own" : "foreign";
  }
  const value = sent ?? param?.default ?? null;
  if (value === null || value === ownParam?.default) return "own";
  const text = String(value);
  const maskDigits = (given: unknown): string => String(given).replace(/\d+/g, "0");
  const isNumeric = NUMERIC_VALUE.test(text) || maskDigits(text) === maskDigits(ownParam?.default);
  return isNumeric || (PLAIN_VALUE.test(text) && hasFixedPart(reference)) ? "variant" : "foreign";
}

function resolveUsage(reference: SourceReference, usage: Usage): SourceReference {
  if (!usage) return reference;
  return usage.params ? resolveParameters(usage.plan, reference, usage.params) : generalizeParameters(reference, "**");
}

async function isAllowed(
  context: Context,
  principal: Principal,
  access: Access,
  reference: SourceReference,
  usage: Usage,
) {
  const { connections } = context.config;
  const resolved = resolveUsage(reference, usage);
  if (principal.sources?.some((grant) => covers(parseGrant(grant, connections), resolved, connections))) return true;
  const plans = [...(await getActivePlans(context))].flatMap(([id, plan]) => (plan ? { id, plan } : []));

  /** Whether a ruleset out of the key's reach has singled out this name among those that the reference can have. */
  const isClaimed = (): boolean => {
    const named = usage ? resolveParameters(usage.plan, reference, usage.params ?? {}) : reference;
    const pattern = generalizeParameters(reference, "*");
    return plans.some(
      ({ id, plan }) =>
        !canAccessRuleset(principal, id) &&
        [...listReferences(plan, "read"), ...listReferences(plan, "write")].some((other) => {
          const theirs = resolveParameters(plan, other);
          return (
            !isSameReference(other, reference) &&
            covers(theirs, named, connections) &&
            !covers(theirs, pattern, connections)
          );
        }),
    );
  };
  const isOwn = (ownPlan: Plan, own: SourceReference): boolean => {
    if (usage && isSameReference(own, reference)) {
      const kinds = listNameParameters(reference).map((name) => classifyParameter(name, reference, usage, ownPlan));
      return !kinds.includes("foreign") && !(kinds.includes("variant") && isClaimed());
    }
    const isKnown = (name: string): boolean =>
      BUILT_IN_PATTERNS.has(name) ||
      ownPlan.params.some((param) => param.name === name && !param.derived && param.default);
    return listNameParameters(own).every(isKnown) && covers(resolveParameters(ownPlan, own), resolved, connections);
  };
  return plans.some(
    ({ id, plan }) => canAccessRuleset(principal, id) && listReferences(plan, access).some((own) => isOwn(plan, own)),
  );
}

/** Throws `forbidden` unless the key may read, or write, all that `references` can name. */
export async function authorizeReferences(
  context: Context,
  principal: Principal,
  access: Access,
  references: SourceReference[],
  usage: Usage,
): Promise<void> {
  if (!principal.rulesets) return;
  for (const reference of references) {
    if (await isAllowed(context, principal, access, reference, usage)) continue;
    const shown = usage?.params ? resolveUsage(reference, usage) : reference;
    const name = reference.query === undefined ? `"${getSourceName(shown)}"` : "this query";
    const own = access === "read" ? "sources" : "destinations";
    throw new AssayError(
      "forbidden",
      `This key cannot ${access} ${name} on the connection "${reference.connection}". It is limited to its rulesets' own ${own} and to its "sources".`,
    );
  }
}

/** A published source or destination becomes the ruleset's own, so its author must be able to reach it already. */
export async function authorizePlan(context: Context, principal: Principal, plan: Plan): Promise<void> {
  for (const access of ["read", "write"] as const)
    await authorizeReferences(context, principal, access, listReferences(plan, access), { plan, params: null });
}
