import { z } from "zod";
import { AssayError } from "../../lib/errors.ts";
import { endSession, readLink, signInWithKey, signInWithLink } from "../../services/console/sessions.ts";
import { buildConsolePath } from "../../services/links.ts";
import { Field, HiddenInputs } from "../components/forms.tsx";
import { clearSessionCookie, getSessionCookie, redirectWithNotice, setSessionCookie } from "../cookies.ts";
import { renderPage } from "../layout.tsx";
import { type ConsoleApp, type ConsoleContext, parseForm, parseQuery, toSafeConsolePath } from "../request.ts";

const next = z.string().optional().transform(toSafeConsolePath);
const credential = z.string().trim().default("");
const keyFormSchema = z.object({ key: credential, next });
const linkFormSchema = z.object({ token: credential, next });

function renderSignInPage(c: ConsoleContext, destination: string, errorMessage?: string) {
  const form = (
    <form class="card alone" method="post" action={buildConsolePath("/sign-in")}>
      <h1>Sign in</h1>
      {errorMessage && (
        <p class="notice bad" role="alert">
          {errorMessage}
        </p>
      )}
      <HiddenInputs fields={{ next: destination }} />
      <Field label="Key">
        <input type="password" name="key" autocomplete="current-password" required autofocus />
      </Field>
      <button type="submit" class="primary">
        Sign in
      </button>
      <p class="faint">No key? The link in your latest mail from Assay signs you in.</p>
    </form>
  );
  return renderPage(c, "Sign in", form, c.req.method === "POST" ? 401 : 200);
}

async function endCurrentSession(c: ConsoleContext): Promise<void> {
  const cookie = getSessionCookie(c);
  if (cookie) await endSession(c.var.context, cookie);
}

async function switchSession(c: ConsoleContext, cookie: string, destination: string): Promise<Response> {
  setSessionCookie(c, cookie);
  await endCurrentSession(c);
  return c.redirect(destination, 303);
}

export function registerSignInPages(app: ConsoleApp): void {
  app.get("/sign-in", (c) => {
    const errorMessage = c.req.query("unsent") && "Your session had ended, so nothing was done. Sign in and try again.";
    return renderSignInPage(c, toSafeConsolePath(c.req.query("next")), errorMessage);
  });

  app.post("/sign-in", async (c) => {
    const { key, next } = await parseForm(c, keyFormSchema);
    try {
      return await switchSession(c, await signInWithKey(c.var.context, key), next);
    } catch (error) {
      if (error instanceof AssayError && error.code === "unauthenticated")
        return renderSignInPage(c, next, error.message);
      throw error;
    }
  });

  // GET only renders a button, so a mail scanner or link preview receives no session and no data.
  app.get("/link", async (c) => {
    const { token, next } = parseQuery(c, linkFormSchema);
    const { id, name } = await readLink(c.var.context, token);
    if (c.get("principal")?.id === id) return c.redirect(next, 303);
    const form = (
      <form class="card alone" method="post" action={buildConsolePath("/link")}>
        <h1>
          Anomalies for <bdi>{name}</bdi>
        </h1>
        <p>See what needs a look, and say who is on it. You need no password.</p>
        <HiddenInputs fields={{ token, next }} />
        <button type="submit" class="primary" autofocus>
          Continue
        </button>
      </form>
    );
    return renderPage(c, "Sign in", form);
  });

  app.post("/link", async (c) => {
    const { token, next } = await parseForm(c, linkFormSchema);
    return switchSession(c, await signInWithLink(c.var.context, token), next);
  });

  app.post("/sign-out", async (c) => {
    await endCurrentSession(c);
    clearSessionCookie(c);
    return redirectWithNotice(c, buildConsolePath("/sign-in"), "You have signed out.");
  });
}
