// Builds the URLs of console pages, for the console itself and for the notifications that link to it.
import { timingSafeEqual } from "node:crypto";
import { addUtcDays } from "../model/anomaly-filter.ts";
import type { Context } from "./context.ts";
import type { Owner } from "./owners.ts";
import { keyedHash } from "./secret.ts";

export const CONSOLE = "/console";

type Query = Record<string, string | readonly string[] | undefined>;

export function buildConsolePath(path: string, query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([name, values]) => [values ?? []].flat().map((value) => [name, value]));
  return `${CONSOLE}${path}${pairs.length > 0 ? `?${new URLSearchParams(pairs as [string, string][])}` : ""}`;
}

export const pages = {
  anomaly: (id: string) => buildConsolePath(`/anomalies/${id}`),
  /** The query takes the filters of `GET /v1/anomalies`. Without `status` it shows what is outstanding. */
  anomalies: (query?: Query) => buildConsolePath("/anomalies", query),
  run: (id: string) => buildConsolePath(`/runs/${id}`),
};

/** Returns undefined without `ASSAY_PUBLIC_URL`, because a guessed origin would send people to their own machine. */
export function buildPublicLink({ config }: Context, page: string): string | undefined {
  return config.ASSAY_PUBLIC_URL && `${config.ASSAY_PUBLIC_URL}${page}`;
}

type Addressee = Pick<Owner, "id" | "email">;

/** The signature covers the owner's addresses, so removing one invalidates the links that were already sent. */
export function signOwnerLink({ secret }: Context, { id, email = [] }: Addressee, expires: string): string {
  return keyedHash(secret, "owner link", JSON.stringify([id, email.toSorted(), expires])).slice(0, 40);
}

export const PERSONAL_LINK_MINUTES = 10;

/** A person in Slack. `channel` is where they clicked or typed, and Home has none. */
export interface Person {
  id: string;
  name: string;
  channel?: string | undefined;
}

const signPersonalLink = ({ secret }: Context, claims: string) =>
  keyedHash(secret, "personal link", claims).slice(0, 40);

/** Whoever holds it can act as `person` for a session, so only `person` may see it. */
export function createPersonalLink(context: Context, person: Person, page: string): string | undefined {
  const expiresMs = context.clock.now().getTime() + PERSONAL_LINK_MINUTES * 60_000;
  const claims = Buffer.from(JSON.stringify({ person, expiresMs })).toString("base64url");
  const token = `${claims}.${signPersonalLink(context, claims)}`;
  return buildPublicLink(context, buildConsolePath("/link", { token, next: page }));
}

/** Returns undefined unless `token` is from `createPersonalLink` and has not expired. */
export function verifyPersonalLink(context: Context, token: string): Person | undefined {
  const [, claims, signature] = /^([\w-]+)\.([\da-f]{40})$/.exec(token) ?? [];
  if (!claims || !signature) return undefined;
  if (!timingSafeEqual(Buffer.from(signature), Buffer.from(signPersonalLink(context, claims)))) return undefined;
  const { person, expiresMs } = JSON.parse(Buffer.from(claims, "base64url").toString());
  return expiresMs > context.clock.now().getTime() ? person : undefined;
}

/** Whoever holds it can act for the owner until it expires, so it goes only in mail to the owner's own addresses. */
export function createSignInLink(context: Context, owner: Addressee, page = pages.anomalies()): string | undefined {
  const expires = String(addUtcDays(context.clock.now(), context.config.ASSAY_LINK_DAYS).getTime());
  const token = [owner.id, expires, signOwnerLink(context, owner, expires)].join("~");
  return buildPublicLink(context, buildConsolePath("/link", { token, next: page }));
}
