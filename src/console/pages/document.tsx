// The pages of one ruleset, lookup or template: its content, its versions and their diffs.

import { z } from "zod";
import { formatCount } from "../../lib/format.ts";
import type { RuleOutline } from "../../model/outline.ts";
import { hasRole } from "../../services/access.ts";
import { diffVersions } from "../../services/library/diff.ts";
import { type DocumentName, getDocument, listVersions, type Version } from "../../services/library/read.ts";
import { pages } from "../../services/links.ts";
import type { Page } from "../../services/paging.ts";
import { Badge, Card, EmptyState, Heading, Pager, Table, Time } from "../components/blocks.tsx";
import { DiffView, Source } from "../components/code.tsx";
import { Field } from "../components/forms.tsx";
import { capitalize } from "../format.ts";
import { renderPage } from "../layout.tsx";
import {
  buildCheckPath,
  buildDictionaryPath,
  buildDiffPath,
  buildDocumentPath,
  buildLibraryPath,
  libraryKinds,
} from "../paths.ts";
import { findOutline, loadOwnerNames, type OwnerNames } from "../reference-data.ts";
import { type ConsoleApp, getQueryFields, parseQuery } from "../request.ts";

const VERSIONS_PAGE_SIZE = 20;
const versionNumber = z.coerce.number().pipe(z.int32().min(0)).optional();
const documentQuery = z.object({ version: versionNumber, cursor: z.string().optional() });
const diffQuery = z.object({ from: versionNumber, to: versionNumber });

function VersionBadge({ document: { version, activeVersion } }: { document: Version }) {
  return version === activeVersion ? <Badge variant="active" /> : <Badge variant="draft" label="Not active" />;
}

function Rules({ ruleset, rules, owners }: { ruleset: string; rules: RuleOutline[]; owners: OwnerNames }) {
  return (
    <Card title="Rules" aside={formatCount(rules.length, "rule")}>
      <Table name="Rules" kind="stacks" headers={["Rule", "Severity", "Default owner", "Columns"]}>
        {rules.map(({ id, description, severity, owner, columns }) => (
          <tr>
            <td class="main">
              <a href={pages.anomalies({ ruleset, rule: id })}>{description}</a>
              <small>{id}</small>
            </td>
            <td>
              <Badge variant={severity} />
            </td>
            <td>{owners.getName(owner)}</td>
            <td>{columns.join(", ")}</td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}

function Versions({ history: { items, nextCursor } }: { history: Page<Version> }) {
  // The oldest version need not be 1, because numbering continues when a deleted document is published again.
  const oldest = nextCursor ? undefined : items.at(-1);
  return (
    <Table name="Versions" kind="stacks" headers={["Version", "Published", "By", "Changes"]}>
      {items.map((item) => (
        <tr>
          <td class="main">
            <a href={buildDocumentPath(item, item.version)}>Version {item.version}</a>{" "}
            {item.version === item.activeVersion && <Badge variant="active" />}
          </td>
          <td>
            <Time value={item.createdAt} />
          </td>
          <td>
            <bdi>{item.createdBy}</bdi>
          </td>
          <td>
            {item !== oldest && (
              <a href={buildDiffPath(item, item.version - 1, item.version)}>Compare with {item.version - 1}</a>
            )}
          </td>
        </tr>
      ))}
    </Table>
  );
}

function registerKindPages(app: ConsoleApp, kind: DocumentName["kind"]): void {
  app.get(`/library/${kind}s/:id`, async (c) => {
    const { context, principal } = c.var;
    const name = { kind, id: c.req.param("id") };
    const { version: requestedVersion, cursor } = parseQuery(c, documentQuery);
    const document = await getDocument(context, principal, name, requestedVersion);
    const { id, version, activeVersion, facts } = document;
    const [history, outline, owners] = await Promise.all([
      listVersions(context, principal, name, { limit: VERSIONS_PAGE_SIZE, cursor }),
      kind === "ruleset" ? findOutline(context, id, version) : undefined,
      loadOwnerNames(c),
    ]);
    const content = (
      <>
        <Heading
          title={facts.title ?? id}
          lead={[
            <VersionBadge document={document} />,
            ` ${capitalize(kind)} ${id}, version ${version}. `,
            outline?.description,
          ]}
          back={["Library", buildLibraryPath(kind)]}
        >
          {outline && version === activeVersion && (
            <p class="buttons">
              <a class="button" href={buildDictionaryPath(id)}>
                Columns
              </a>
              {hasRole(principal, "submit") && (
                <a class="button" href={buildCheckPath(id)}>
                  Check a file
                </a>
              )}
            </p>
          )}
          {activeVersion !== null && version !== activeVersion && (
            <a class="button" href={buildDiffPath(name, activeVersion, version)}>
              Compare with the active version
            </a>
          )}
        </Heading>
        {outline && <Rules ruleset={id} rules={outline.rules.filter(({ builtIn }) => !builtIn)} owners={owners} />}
        <Card title="Versions">
          <Versions history={history} />
          <Pager path={`/library/${kind}s/${id}`} fields={getQueryFields(c)} nextCursor={history.nextCursor} />
        </Card>
        <Card title="Text" aside={facts.rowCount !== undefined && formatCount(facts.rowCount, "row")}>
          <Source text={document.text} />
        </Card>
      </>
    );
    return renderPage(c, id, content);
  });

  app.get(`/library/${kind}s/:id/diff`, async (c) => {
    const name = { kind, id: c.req.param("id") };
    const { from, to, added, removed, hunks } = await diffVersions(
      c.var.context,
      c.var.principal,
      name,
      parseQuery(c, diffQuery),
    );
    const content = (
      <>
        <Heading
          title={`Changes to ${name.id}`}
          lead={`From version ${from} to ${to}: ${formatCount(added, "line")} added, ${removed} removed.`}
          back={[name.id, buildDocumentPath(name)]}
        >
          <form class="joined versions" method="get">
            <Field label="From">
              <input type="number" name="from" min="0" value={from} required />
            </Field>
            <Field label="To">
              <input type="number" name="to" min="1" value={to} required />
            </Field>
            <button type="submit">Compare</button>
          </form>
        </Heading>
        <Card>
          {hunks.length > 0 ? <DiffView hunks={hunks} /> : <EmptyState title="These versions are the same" />}
        </Card>
      </>
    );
    return renderPage(c, `Changes to ${name.id}`, content);
  });
}

export function registerDocumentPages(app: ConsoleApp): void {
  for (const kind of libraryKinds) registerKindPages(app, kind);
}
