// Selects who is notified of an anomaly when its owner or reviewer is unreachable.

import type { FallbackCause } from "../../model/digest.ts";
import type { Severity } from "../../model/outline.ts";
import { getCadence } from "./cadence.ts";

export interface Contact {
  id: string;
  parent: string | null;
  /** `undeliverable` means that the last completed delivery failed on every channel that the owner has. */
  status: "reachable" | "no_address" | "undeliverable";
  timing: Parameters<typeof getCadence>[0];
}

export interface OwnerDirectory {
  contacts: ReadonlyMap<string, Contact>;
  defaultOwner: string | undefined;
}

/** The properties of an anomaly that determine its recipients. */
export interface RoutingKey {
  ruleset: string;
  rule: string;
  severity: Severity;
  owner: string | null;
  review: string | null;
  rulesetOwner: string | null;
}

export interface Recipients {
  /** The reviewer if the rule is in review, otherwise the owner. */
  primary: string | null;
  /**
   * In order of preference, ending at the first that is reachable. An undeliverable one stays in the list, because
   * only another delivery can show that its address works again.
   */
  fallbacks: string[];
  /** Undefined when the primary recipient is reachable or has muted the rule. */
  cause: FallbackCause | undefined;
  isUnrouted: boolean;
}

function* listAncestors({ contacts }: OwnerDirectory, contact: Contact | undefined): Generator<string> {
  for (let id = contact?.parent; id; id = contacts.get(id)?.parent) yield id;
}

export function resolveRecipients(directory: OwnerDirectory, key: RoutingKey): Recipients {
  const primary = key.review || key.owner || null;
  const contact = directory.contacts.get(primary ?? "");
  const isMuted = ({ timing }: Contact) => getCadence(timing, key) === "never";
  if (contact?.status === "reachable" || (contact && isMuted(contact))) {
    return { primary, fallbacks: [], cause: undefined, isUnrouted: false };
  }
  const cause = contact?.status ?? (primary === null ? "no_owner" : "unregistered");
  // Review mode exists to keep a rule's notifications away from the ruleset's owner.
  const rulesetOwner = key.review ? null : key.rulesetOwner;
  const fallbacks: string[] = [];
  for (const id of new Set([...listAncestors(directory, contact), rulesetOwner, directory.defaultOwner])) {
    const candidate = id === primary ? undefined : directory.contacts.get(id ?? "");
    if (!candidate || candidate.status === "no_address" || isMuted(candidate)) continue;
    fallbacks.push(candidate.id);
    if (candidate.status === "reachable") return { primary, fallbacks, cause, isUnrouted: false };
  }
  return { primary, fallbacks, cause, isUnrouted: true };
}

/** The incident's maintainer and, if that is unreachable, its fallback recipients. */
export function listIncidentRecipients(
  directory: OwnerDirectory,
  { ruleset, rule, maintainer }: { ruleset: string; rule: string; maintainer: string | null },
): string[] {
  const key = { ruleset, rule, severity: "error", owner: maintainer, review: null, rulesetOwner: null } as const;
  return [maintainer ?? [], resolveRecipients(directory, key).fallbacks].flat();
}

export function listReachableOwners({ contacts }: OwnerDirectory): string[] {
  return [...contacts.values()].filter(({ status }) => status === "reachable").map(({ id }) => id);
}
