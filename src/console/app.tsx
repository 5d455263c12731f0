import { Hono, type MiddlewareHandler } from "hono";
import { csrf } from "hono/csrf";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";
import type { ApiEnv } from "../http/environment.ts";
import { AssayError, type ErrorCode, HTTP_STATUS_BY_CODE } from "../lib/errors.ts";
import { resumeSession } from "../services/console/sessions.ts";
import { buildConsolePath, CONSOLE } from "../services/links.ts";
import { toPublicError } from "../services/public-error.ts";
import { registerAssetRoutes } from "./assets.ts";
import { getSessionCookie } from "./cookies.ts";
import { renderPage } from "./layout.tsx";
import { registerAnomalyListPages } from "./pages/anomalies.tsx";
import { registerAnomalyPages } from "./pages/anomaly.tsx";
import { registerCheckPages } from "./pages/check.tsx";
import { registerDictionaryPages } from "./pages/dictionary.tsx";
import { registerDocumentPages } from "./pages/document.tsx";
import { registerLibraryPages } from "./pages/library.tsx";
import { registerMonitorPages } from "./pages/monitors.tsx";
import { registerOverviewPages } from "./pages/overview.tsx";
import { registerRunPages } from "./pages/run.tsx";
import { registerRunListPages } from "./pages/runs.tsx";
import { registerSignInPages } from "./pages/sign-in.tsx";
import { registerTriagePages } from "./pages/triage.tsx";
import { assertNoNul, type ConsoleApp, type ConsoleContext, toSafeConsolePath } from "./request.ts";

const [SELF, NONE] = [["'self'"], ["'none'"]];

const securityHeaders = secureHeaders({
  contentSecurityPolicy: {
    ...{ defaultSrc: NONE, baseUri: NONE, frameAncestors: NONE },
    ...{ scriptSrc: SELF, styleSrc: SELF, imgSrc: SELF, connectSrc: SELF, formAction: SELF },
  },
  // With `no-referrer`, a browser would also omit the Origin header that the CSRF check needs.
  referrerPolicy: "same-origin",
  // HSTS applies to every service on the host, so it is left to the proxy that terminates TLS.
  strictTransportSecurity: false,
  xFrameOptions: "DENY",
});

const csrfProtection = csrf({
  origin: (origin, c) => [new URL(c.req.url).origin, c.var.context.config.ASSAY_PUBLIC_URL].includes(origin),
});

const loadSession: MiddlewareHandler<ApiEnv> = async (c, next) => {
  c.header("cache-control", "no-store");
  assertNoNul(c.req.path);
  const cookie = getSessionCookie(c);
  const principal = cookie && (await resumeSession(c.var.context, cookie));
  if (principal) {
    c.set("principal", principal);
    c.var.context.rateLimiter.consumeToken(principal);
  }
  await next();
};

const requireSession: MiddlewareHandler<ApiEnv> = async (c, next) => {
  if (c.get("principal")) return next();
  const isFormSubmission = c.req.method === "POST";
  const query = {
    next: toSafeConsolePath(isFormSubmission ? c.req.header("referer") : c.req.url),
    unsent: isFormSubmission ? "1" : undefined,
  };
  return c.redirect(buildConsolePath("/sign-in", query), 303);
};

const titlesByErrorCode: Partial<Record<ErrorCode, string>> = {
  not_found: "Not found",
  forbidden: "Not allowed",
  expired: "No longer available",
  internal: "Something went wrong",
};

function renderErrorPage(error: Error, c: ConsoleContext) {
  const { context, requestId } = c.var;
  const { code, message, cause } =
    error instanceof HTTPException && error.status === 403
      ? new AssayError("forbidden", "This form was not sent from a page of the console, so nothing was done.")
      : toPublicError(error);
  if (code === "internal") context.log.error({ requestId, err: cause }, "request failed");
  const title = titlesByErrorCode[code] ?? "That could not be done";
  const content = (
    <section class="card alone">
      <h1>{title}</h1>
      <p role="alert">{message}</p>
      {code === "internal" && <p class="faint">Request {requestId}</p>}
      <a class="button" href={c.req.method === "POST" ? toSafeConsolePath(c.req.header("referer")) : CONSOLE}>
        {c.req.method === "POST" ? "Go back" : "Go to the start"}
      </a>
    </section>
  );
  return renderPage(c, title, content, HTTP_STATUS_BY_CODE[code]);
}

/** Mount the result on the API's app, which sets each request's `context` and `requestId`. */
export function createConsole(): ConsoleApp {
  const root: ConsoleApp = new Hono();
  root.get("/", (c) => c.redirect(CONSOLE));
  root.get(`${CONSOLE}/`, (c) => c.redirect(CONSOLE));

  const app: ConsoleApp = new Hono();
  app.onError(renderErrorPage);
  app.use(securityHeaders);
  registerAssetRoutes(app);
  app.use(loadSession, csrfProtection);
  registerSignInPages(app);
  app.use(requireSession);
  const registerFunctions = [
    registerOverviewPages,
    registerAnomalyListPages,
    registerAnomalyPages,
    registerTriagePages,
    registerMonitorPages,
    registerRunListPages,
    registerRunPages,
    registerLibraryPages,
    registerDictionaryPages,
    registerDocumentPages,
    registerCheckPages,
  ];
  for (const register of registerFunctions) register(app);
  app.all("*", () => {
    throw new AssayError("not_found", "There is no such page.");
  });
  return root.route(CONSOLE, app);
}
