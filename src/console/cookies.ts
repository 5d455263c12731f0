import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { AssayError } from "../lib/errors.ts";
import { SESSION_SECONDS } from "../services/console/sessions.ts";
import type { ConsoleContext } from "./request.ts";

const SESSION_COOKIE = "assay_session";
const NOTICE_COOKIE = "assay_notice";
const NOTICE_SECONDS = 60;

const isPublicOverTls = (c: ConsoleContext) => c.var.context.config.ASSAY_PUBLIC_URL?.startsWith("https:") === true;

/** Behind a proxy the service sees plain HTTP, but the Origin header of a POST has the browser's scheme. */
function getCookieAttributes(c: ConsoleContext) {
  const secure = isPublicOverTls(c) || c.req.header("origin")?.startsWith("https:") === true;
  // SameSite=Strict would omit the session cookie when a user follows a link from mail or Slack.
  return { httpOnly: true, sameSite: "Lax", path: "/", secure } as const;
}

/** The `__Host-` prefix prevents a sibling subdomain from setting the session cookie. */
const getSessionCookieAttributes = (c: ConsoleContext) => ({
  ...getCookieAttributes(c),
  ...(getCookieAttributes(c).secure && { prefix: "host" as const }),
});

export function getSessionCookie(c: ConsoleContext): string | undefined {
  return getCookie(c, SESSION_COOKIE, "host") ?? (isPublicOverTls(c) ? undefined : getCookie(c, SESSION_COOKIE));
}

export function setSessionCookie(c: ConsoleContext, cookie: string): void {
  if (isPublicOverTls(c) && /^http:\/\/(?!(localhost|127\.0\.0\.1|\[::1\])(:|$))/.test(c.req.header("origin") ?? "")) {
    const publicUrl = c.var.context.config.ASSAY_PUBLIC_URL;
    throw new AssayError("forbidden", `A session is not sent over plain HTTP. Sign in at ${publicUrl}.`);
  }
  setCookie(c, SESSION_COOKIE, cookie, { ...getSessionCookieAttributes(c), maxAge: SESSION_SECONDS });
}

export function clearSessionCookie(c: ConsoleContext): void {
  deleteCookie(c, SESSION_COOKIE, getSessionCookieAttributes(c));
}

/** Redirects to `page`, which displays `notice` once. */
export function redirectWithNotice(c: ConsoleContext, page: string, notice: string): Response {
  setCookie(c, NOTICE_COOKIE, notice, { ...getCookieAttributes(c), maxAge: NOTICE_SECONDS });
  return c.redirect(page, 303);
}

export function takeNotice(c: ConsoleContext): string | undefined {
  return getCookie(c, NOTICE_COOKIE) && deleteCookie(c, NOTICE_COOKIE, getCookieAttributes(c));
}
