import { AssayError } from "../lib/errors.ts";
import type { DelegatedCell } from "../model/anomaly-filter.ts";
import type { SourceGrant } from "./source-grants.ts";

export const roles = ["submit", "read", "triage", "author", "admin"] as const;
export type Role = (typeof roles)[number];

const impliedRoles: Record<Role, readonly Role[]> = {
  submit: ["submit"],
  read: ["read"],
  triage: ["triage", "read"],
  author: ["author", "submit", "read"],
  admin: roles,
};

/** A principal is an API key, a person in Slack or the console, or the service itself. */
export interface Principal {
  id: string;
  /** Shown as the author of events and versions. */
  name: string;
  roles: readonly Role[];
  /** Null allows every ruleset. */
  rulesets: string[] | null;
  /** With `rulesets`: what it may read and write besides their own sources and destinations. */
  sources?: SourceGrant[] | null;
  /** Null allows every owner. Otherwise it allows these owners and their descendants. */
  owners: string[] | null;
  /** What a person in Slack or the reader of a mail may triage beyond `owners`. An API key has none. */
  delegated?: DelegatedCell[] | undefined;
  /** Overrides `ASSAY_REQUESTS_PER_SECOND`. */
  requestsPerSecond?: number | null;
}

export const systemPrincipal: Principal = {
  id: "system",
  name: "Assay",
  roles: ["admin"],
  rulesets: null,
  owners: null,
};

export function hasRole(principal: Principal, role: Role): boolean {
  return principal.roles.some((ownRole) => impliedRoles[ownRole].includes(role));
}

export function canAccessRuleset(principal: Principal, ruleset: string): boolean {
  return principal.rulesets?.includes(ruleset) ?? true;
}

/** Requires the role, or one of several, and that a limit to rulesets includes `ruleset`. */
export function authorize(principal: Principal, requiredRoles: Role | Role[], ruleset?: string): void {
  const choices = [requiredRoles].flat();
  if (!choices.some((role) => hasRole(principal, role))) {
    throw new AssayError("forbidden", `This takes a key with the ${choices.join(" or ")} role.`);
  }
  if (ruleset !== undefined && !canAccessRuleset(principal, ruleset)) {
    throw new AssayError("forbidden", `This key is limited to other rulesets than "${ruleset}".`);
  }
}

/** Authorises an operation that affects every ruleset and owner. */
export function authorizeUnlimited(principal: Principal, requiredRoles: Role | Role[]): void {
  authorize(principal, requiredRoles);
  if (principal.rulesets || principal.owners) {
    throw new AssayError("forbidden", "This takes a key that is not limited to some rulesets or owners.");
  }
}
