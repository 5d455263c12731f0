// The HTML document and navigation that every page shares.
import { raw } from "hono/html";
import type { Child } from "hono/jsx";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { hasRole, type Principal } from "../services/access.ts";
import { buildConsolePath, CONSOLE } from "../services/links.ts";
import { getAssetPath } from "./assets.ts";
import { takeNotice } from "./cookies.ts";
import type { ConsoleContext } from "./request.ts";

const canRead = (principal: Principal) => hasRole(principal, "read");
export const canViewRuns = (principal: Principal) => !principal.owners;

/** `isVisible` only hides menu entries. The services enforce authorization. */
const sections = [
  { label: "Overview", path: "", isVisible: canRead },
  { label: "Anomalies", path: "/anomalies", isVisible: canRead },
  {
    label: "Monitors",
    path: "/monitors",
    isVisible: (principal: Principal) => canRead(principal) && !principal.owners,
  },
  { label: "Runs", path: "/runs", isVisible: canViewRuns },
  { label: "Library", path: "/library", isVisible: canRead },
  { label: "Check a file", path: "/check", isVisible: (principal: Principal) => hasRole(principal, "submit") },
];

function Menu({ principal, path }: { principal: Principal; path: string }) {
  const current = sections.findLast((section) => path.startsWith(buildConsolePath(section.path)));
  return (
    <>
      <nav aria-label="Main">
        {sections
          .filter(({ isVisible }) => isVisible(principal))
          .map((section) => (
            <a href={buildConsolePath(section.path)} aria-current={section === current ? "page" : undefined}>
              {section.label}
            </a>
          ))}
      </nav>
      <form class="account" method="post" action={buildConsolePath("/sign-out")}>
        <bdi>{principal.name}</bdi>
        <button type="submit" class="quiet">
          Sign out
        </button>
      </form>
    </>
  );
}

export function renderPage(c: ConsoleContext, title: string, content: Child, status: ContentfulStatusCode = 200) {
  const principal: Principal | undefined = c.get("principal");
  const notice = takeNotice(c);
  const document = (
    <>
      {raw("<!doctype html>")}
      <html lang="en">
        <head>
          <meta charset="utf-8" />
          <meta name="viewport" content="width=device-width, initial-scale=1" />
          <title>{`${title} · Assay`}</title>
          <link rel="icon" href={getAssetPath("icon.svg")} />
          <link rel="stylesheet" href={getAssetPath("console.css")} />
          <script type="module" src={getAssetPath("console.js")} />
        </head>
        <body>
          <a class="skip" href="#content">
            Skip to content
          </a>
          <header class="top">
            <a class="brand" href={CONSOLE}>
              <img src={getAssetPath("icon.svg")} alt="" width="24" height="24" />
              Assay
            </a>
            {principal && <Menu principal={principal} path={c.req.path} />}
          </header>
          <main id="content" tabindex={-1}>
            {notice && (
              <p class="notice good" role="status">
                {notice}
              </p>
            )}
            {content}
          </main>
        </body>
      </html>
    </>
  );
  return c.html(document, status);
}
