import { randomBytes } from "node:crypto";
import { z } from "zod";
import { AssayError } from "../lib/errors.ts";
import { createOrderedId } from "../lib/ordered-id.ts";
import type { Db } from "../store/db.ts";
import { findLiveKey, insertKey, type KeyRow, markRevoked, selectKeys } from "../store/keys.ts";
import { claimSetting } from "../store/settings.ts";
import { authorizeUnlimited, type Principal, type Role, systemPrincipal } from "./access.ts";
import type { Context } from "./context.ts";
import { buildPage, decodeCursor, type Page, type PageRequest } from "./paging.ts";
import { getCached, invalidateCache } from "./query-cache.ts";
import { keyedHash } from "./secret.ts";
import { type SourceGrant, validateGrants } from "./source-grants.ts";

export interface KeyRequest {
  name: string;
  roles: Role[];
  rulesets?: string[] | null | undefined;
  owners?: string[] | null | undefined;
  sources?: SourceGrant[] | null | undefined;
  requestsPerSecond?: number | null | undefined;
}

export type Key = Omit<KeyRow, "hash" | "roles"> & { roles: Role[] };

const presentKey = ({ hash: _hash, ...key }: KeyRow) => key as Key;
export const hashKey = (context: Context, token: string) => keyedHash(context.secret, "api key", token);

/** Undefined once the key is revoked, or is no longer the configured one. */
export function findPrincipalByHash(context: Context, hash: string): Promise<Principal | undefined> {
  return getCached(context, `key hash ${hash}`, async () => {
    const { ASSAY_ADMIN_KEY } = context.config;
    if (ASSAY_ADMIN_KEY && hash === hashKey(context, ASSAY_ADMIN_KEY))
      return { ...systemPrincipal, id: "admin", name: "admin" };
    const key = await findLiveKey(context.store, hash);
    return key && presentKey(key);
  });
}

export async function authenticate(context: Context, token: string): Promise<Principal> {
  const principal = await findPrincipalByHash(context, hashKey(context, token));
  if (!principal) throw new AssayError("unauthenticated", "The key is not known, or has been revoked.");
  return principal;
}

async function issueKey(context: Context, db: Db, createdBy: string, request: KeyRequest) {
  const token = `assay_${randomBytes(24).toString("base64url")}`;
  const row: KeyRow = {
    id: createOrderedId(),
    name: request.name,
    hash: hashKey(context, token),
    hint: token.slice(-4),
    roles: [...new Set(request.roles)],
    rulesets: request.rulesets ?? null,
    owners: request.owners ?? null,
    sources: request.sources ?? null,
    requestsPerSecond: request.requestsPerSecond ?? null,
    createdAt: context.clock.now(),
    createdBy,
    revokedAt: null,
  };
  await insertKey(db, row);
  return { ...presentKey(row), key: token };
}

/** The result includes the key's token, which cannot be retrieved later. */
export async function createKey(
  context: Context,
  principal: Principal,
  request: KeyRequest,
): Promise<Key & { key: string }> {
  authorizeUnlimited(principal, "admin");
  if (request.roles.includes("admin") && (request.rulesets || request.owners)) {
    throw new AssayError("invalid_request", "An admin key cannot be limited. Give it the other roles that it needs.");
  }
  if (request.owners && request.roles.some((role) => role === "submit" || role === "author")) {
    const reason = "Runs and rules reach across owners, so only a key to read or triage can be limited to owners.";
    throw new AssayError("invalid_request", reason);
  }
  if (request.sources) validateGrants(request.sources, Boolean(request.rulesets), context.config.connections);
  return issueKey(context, context.store, principal.name, request);
}

/** Creates an admin key for a store that has never had one, unless `ASSAY_ADMIN_KEY` is set. */
export async function createFirstKey(context: Context): Promise<string | undefined> {
  if (context.config.ASSAY_ADMIN_KEY) return undefined;
  return context.store.transaction(async (tx) => {
    if (!(await claimSetting(tx, "first key", "made"))) return undefined;
    return (await issueKey(context, tx, systemPrincipal.name, { name: "admin", roles: ["admin"] })).key;
  });
}

export async function listKeys(context: Context, principal: Principal, page: PageRequest): Promise<Page<Key>> {
  authorizeUnlimited(principal, "admin");
  const rows = await selectKeys(context.store, decodeCursor(page.cursor, z.uuid()), page.limit + 1);
  return buildPage(rows.map(presentKey), page.limit, ({ id }) => id);
}

export async function revokeKey(context: Context, principal: Principal, id: string): Promise<Key> {
  authorizeUnlimited(principal, "admin");
  const key = await markRevoked(context.store, id, context.clock.now());
  if (!key) throw new AssayError("not_found", `There is no key ${id}.`);
  await invalidateCache(context);
  return presentKey(key);
}
