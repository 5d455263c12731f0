import { z } from "zod";
import { formatCount } from "../../lib/format.ts";
import type { DocumentKind, Version } from "../../services/library/read.ts";
import { Badge, Card, EmptyState, Heading, Table, Tabs, Time } from "../components/blocks.tsx";
import { capitalize } from "../format.ts";
import { renderPage } from "../layout.tsx";
import { buildDictionaryPath, buildDocumentPath, buildLibraryPath, libraryKinds } from "../paths.ts";
import { listAllDocuments } from "../reference-data.ts";
import { type ConsoleApp, parseQuery } from "../request.ts";

const kindDescriptions: Record<DocumentKind, string> = {
  ruleset: "A ruleset says what must hold in one kind of data.",
  lookup: "A lookup is a list of known values that rules compare with.",
  template: "A template is a named format, such as that of a postcode.",
};

export function LibraryTabs({ current }: { current: DocumentKind | "dictionary" }) {
  const tabs = libraryKinds.map((kind) => ({
    label: `${capitalize(kind)}s`,
    href: buildLibraryPath(kind),
    isCurrent: kind === current,
  }));
  const dictionary = { label: "Dictionary", href: buildDictionaryPath(), isCurrent: current === "dictionary" };
  return <Tabs name="Part of the library" tabs={[...tabs, dictionary]} />;
}

function Documents({ documents, hasLinks }: { documents: Version[]; hasLinks: boolean }) {
  return (
    <Table name="Library" kind="stacks" headers={["Name", "Version", "Published", "By"]}>
      {documents.map((document) => {
        const { id, facts, version, activeVersion, latestVersion } = document;
        const contents = facts.columns && `${formatCount(facts.rowCount ?? 0, "row")} of ${facts.columns.join(", ")}`;
        return (
          <tr>
            <td class="main">
              {hasLinks ? <a href={buildDocumentPath(document)}>{facts.title ?? id}</a> : id}
              <small>{facts.title ? id : contents}</small>
            </td>
            <td>
              {activeVersion !== null && `Version ${version} `}
              {latestVersion !== activeVersion && (
                <Badge variant="draft" label={`Version ${latestVersion} is not active`} />
              )}
            </td>
            <td>
              <Time value={document.createdAt} dateOnly />
            </td>
            <td>
              <bdi>{document.createdBy}</bdi>
            </td>
          </tr>
        );
      })}
    </Table>
  );
}

export function registerLibraryPages(app: ConsoleApp): void {
  app.get("/library", async (c) => {
    const { kind } = parseQuery(c, z.object({ kind: z.enum(libraryKinds).default("ruleset") }));
    const documents = await listAllDocuments(c, kind);
    const { rulesets, owners } = c.var.principal;
    const content = (
      <>
        <Heading title="Library" lead={kindDescriptions[kind]} />
        <LibraryTabs current={kind} />
        <Card>
          {documents.length > 0 ? (
            <Documents documents={documents} hasLinks={kind !== "lookup" || !(rulesets || owners)} />
          ) : (
            <EmptyState title={`No ${kind}s yet`}>
              An author publishes them through the API or with assay push.
            </EmptyState>
          )}
        </Card>
      </>
    );
    return renderPage(c, "Library", content);
  });
}
