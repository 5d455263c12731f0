// A session has no permissions of its own. Each request gets those that its key, link or person in Slack has at that time.

import { randomBytes } from "node:crypto";
import { AssayError } from "../../lib/errors.ts";
import { findOwner } from "../../store/owners.ts";
import { deleteSession, findLiveSession, insertSession, type SessionRow } from "../../store/sessions.ts";
import type { Principal } from "../access.ts";
import type { Context } from "../context.ts";
import { authenticate, findPrincipalByHash, hashKey } from "../keys.ts";
import { signOwnerLink, verifyPersonalLink } from "../links.ts";
import { getSlackPrincipal } from "../notify/people.ts";
import { listDelegatedCells } from "../notify/unrouted.ts";
import { toOwner } from "../owners.ts";
import { keyedHash } from "../secret.ts";

export const SESSION_SECONDS = 12 * 3600;

const hashSessionText = ({ secret }: Context, text: string) => keyedHash(secret, "console session", text);

/** Hashes the signature in a link's token, so that the stored value can be verified but cannot be used to sign in. */
function getLinkCredential(context: Context, token: string): string {
  const [, claim, signature] = /^([\w.-]+~\d+)~(\w+)$/.exec(token) ?? [];
  return signature ? `${claim}~${hashSessionText(context, signature)}` : "";
}

async function findLinkPrincipal(context: Context, credential: string): Promise<Principal | undefined> {
  const [id = "", expires = "", hashedSignature] = credential.split("~");
  const row = Number(expires) > context.clock.now().getTime() ? await findOwner(context.store, id) : undefined;
  if (!row || hashedSignature !== hashSessionText(context, signOwnerLink(context, toOwner(row), expires)))
    return undefined;
  const delegated = await listDelegatedCells(context, [id]);
  return { id: `owner:${id}`, name: row.name, roles: ["triage"], rulesets: null, owners: [id], delegated };
}

async function findSlackPrincipal(context: Context, credential: string): Promise<Principal | undefined> {
  const principal = await getSlackPrincipal(context, JSON.parse(credential));
  return principal.owners.length > 0 ? principal : undefined;
}

const principalFinders = { key: findPrincipalByHash, link: findLinkPrincipal, slack: findSlackPrincipal };

/** `token` is from a mailed link or from a personal link in Slack. */
async function authenticateLink(context: Context, token: string) {
  const person = verifyPersonalLink(context, token);
  const kind: SessionRow["kind"] = person ? "slack" : "link";
  const credential = person ? JSON.stringify(person) : getLinkCredential(context, token);
  const principal = await principalFinders[kind](context, credential);
  if (principal) return { kind, credential, principal };
  throw new AssayError(
    "expired",
    "This link has expired or no longer works. Use the one in your latest mail, or press Open in Assay in Slack.",
  );
}

/** Returns the principal that a link would sign in. It changes nothing, because mail scanners open links too. */
export async function readLink(context: Context, token: string): Promise<Principal> {
  return (await authenticateLink(context, token)).principal;
}

/** Returns the value of the session cookie. */
async function createSession(context: Context, kind: SessionRow["kind"], credential: string): Promise<string> {
  const cookie = randomBytes(32).toString("base64url");
  const now = context.clock.now();
  const expiresAt = new Date(now.getTime() + SESSION_SECONDS * 1000);
  await insertSession(context.store, { hash: hashSessionText(context, cookie), kind, credential, expiresAt }, now);
  return cookie;
}

export async function signInWithKey(context: Context, key: string): Promise<string> {
  await authenticate(context, key);
  return createSession(context, "key", hashKey(context, key));
}

export async function signInWithLink(context: Context, token: string): Promise<string> {
  const { kind, credential } = await authenticateLink(context, token);
  return createSession(context, kind, credential);
}

export async function resumeSession(context: Context, cookie: string): Promise<Principal | undefined> {
  const session = await findLiveSession(context.store, hashSessionText(context, cookie), context.clock.now());
  return session && principalFinders[session.kind](context, session.credential);
}

export function endSession(context: Context, cookie: string): Promise<void> {
  return deleteSession(context.store, hashSessionText(context, cookie));
}
