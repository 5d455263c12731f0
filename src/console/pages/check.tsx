// Checks an uploaded file as a dry run, which stores nothing and sends no notifications.

import { type ReceivedInput, withUpload } from "../../http/upload.ts";
import { AssayError, HTTP_STATUS_BY_CODE } from "../../lib/errors.ts";
import { formatCount, formatNumber } from "../../lib/format.ts";
import type { Outline } from "../../model/outline.ts";
import { authorize, hasRole } from "../../services/access.ts";
import type { Ruleset } from "../../services/library/types.ts";
import { buildConsolePath } from "../../services/links.ts";
import { authorizeRun } from "../../services/runs/prepare.ts";
import { submitRun } from "../../services/runs/submit.ts";
import { Card, EmptyState, Heading } from "../components/blocks.tsx";
import { Text } from "../components/cells.tsx";
import { Field } from "../components/forms.tsx";
import { FindingGrid, FindingList } from "../components/grid.tsx";
import { RuleResults } from "../components/results.tsx";
import { buildGrid } from "../grid.ts";
import { renderPage } from "../layout.tsx";
import { buildCheckPath } from "../paths.ts";
import { listAllDocuments } from "../reference-data.ts";
import type { ConsoleApp, ConsoleContext } from "../request.ts";

const TITLE = "Check a file";
const MAX_ROWS = 200;
const MAX_FILE_FINDINGS = 50;

/** Returns undefined if the key lacks the `read` role and is not restricted to specific rulesets. */
async function listRulesetChoices(
  c: ConsoleContext,
): Promise<{ id: string; title?: string | null | undefined }[] | undefined> {
  if (!hasRole(c.var.principal, "read")) return c.var.principal.rulesets?.map((id) => ({ id }));
  const rulesets = await listAllDocuments(c, "ruleset");
  return rulesets.filter(({ activeVersion }) => activeVersion).map(({ id, facts }) => ({ id, title: facts.title }));
}

function UploadForm({ ruleset: { id, plan }, isCompact }: { ruleset: Ruleset; isCompact: boolean }) {
  const tables = plan.outline.tables.filter(({ nested, lookup, source }) => !nested && !lookup && !source);
  return (
    <form class="card drop-form" method="post" action={buildCheckPath(id)} enctype="multipart/form-data" data-checks>
      <label class={isCompact ? "drop slim" : "drop"}>
        <strong>Drop {isCompact ? "another" : "a"} file here, or choose one</strong>
        {!isCompact && (
          <span class="faint">CSV, Excel, JSON, Parquet or fixed-width text. It is not kept, and nobody is told.</span>
        )}
        <input type="file" name="data" required />
      </label>
      <div class="buttons">
        {tables.map(({ name }) => (
          <Field label={`The ${name} table, which the rules also read`}>
            <input type="file" name={name} required />
          </Field>
        ))}
        <button type="submit" class="primary">
          Check
        </button>
        <output class="faint" />
      </div>
    </form>
  );
}

type DryRun = Awaited<ReturnType<typeof submitRun>>;

function Verdict({ run, fileName }: { run: DryRun; fileName: string }) {
  const { verdict, rowCount, findingCount, rules } = run;
  const findingsText = findingCount ? formatCount(findingCount, "finding") : "nothing found";
  const notRunCount = rules.filter(({ status }) => status === "not_run").length;
  const notEvaluatedCount = rules.filter(({ status }) => status === "not_evaluated").length;
  const verdictText = { pass: "passes", warn: "passes with warnings", fail: "does not pass yet" }[verdict ?? "fail"];
  return (
    <p class={`notice ${{ pass: "good", warn: "mixed", fail: "bad" }[verdict ?? "fail"]}`} role="status">
      <strong>
        <Text text={fileName} /> {verdictText}.
      </strong>{" "}
      {formatCount(rowCount ?? 0, "row")} checked, {findingsText}.
      {notRunCount > 0 && ` ${formatCount(notRunCount, "rule")} could not be run.`}
      {notEvaluatedCount > 0 && ` ${formatCount(notEvaluatedCount, "rule")} had nothing to evaluate.`}
    </p>
  );
}

function Report({ run, outline }: { run: DryRun; outline: Outline }) {
  const { items } = run.anomalies;
  const grid = buildGrid(items, outline, MAX_ROWS);
  const isPartial =
    grid.hasMore ||
    "omitted" in run ||
    items.some(({ count, members }) => members.length > 0 && count > members.length);
  const { fileFindings } = grid;
  return (
    <>
      {fileFindings.length > 0 && (
        <Card
          title="About the file as a whole"
          aside={
            fileFindings.length > MAX_FILE_FINDINGS &&
            `The first ${MAX_FILE_FINDINGS} of ${formatNumber(fileFindings.length)}`
          }
        >
          <FindingList findings={fileFindings.slice(0, MAX_FILE_FINDINGS)} />
        </Card>
      )}
      {grid.rows.length > 0 && (
        <Card
          title="Rows that need a look"
          aside={
            isPartial
              ? `${formatCount(grid.rows.length, "row")} shown. There are more.`
              : formatCount(grid.rows.length, "row")
          }
        >
          <FindingGrid grid={grid} />
          <p class="faint">Coloured cells break a rule. Cells that have no part in a finding are not shown.</p>
        </Card>
      )}
      <RuleResults results={run.rules} outlines={outline.rules} />
    </>
  );
}

/** A browser sends a file input with no selection as an empty part without a file name. */
const hasFile = (part: ReceivedInput) => Boolean(part.fileName) || part.kind !== "bytes" || part.bytes.length > 0;

function checkUploadedFile(c: ConsoleContext, ruleset: string): Promise<DryRun> {
  const { context, principal } = c.var;
  return withUpload(context, c.env.incoming, async (upload) => {
    const { data, ...tables } = Object.fromEntries(
      Object.entries(await upload.parts()).filter(([, part]) => hasFile(part)),
    );
    if (!data) throw new AssayError("invalid_request", "Choose a file first.");
    return submitRun(context, principal, { ruleset, data, tables, dryRun: true }, 0, {
      disconnectSignal: c.req.raw.signal,
    });
  });
}

function RulesetHeading({ ruleset: { id, plan } }: { ruleset: Ruleset }) {
  const { title, description } = plan.outline;
  return <Heading title={title ?? id} lead={description} back={[TITLE, buildConsolePath("/check")]} />;
}

export function registerCheckPages(app: ConsoleApp): void {
  app.get("/check", async (c) => {
    authorize(c.var.principal, "submit");
    const rulesetId = c.req.query("ruleset")?.trim();
    if (rulesetId) return c.redirect(buildCheckPath(rulesetId));
    const choices = await listRulesetChoices(c);
    const content = (
      <>
        <Heading title={TITLE} lead="See what a file needs before you send it on. First, what kind of file is it?" />
        {choices?.length === 0 && (
          <Card>
            <EmptyState title="No rulesets yet">
              A file is checked against a ruleset, which an author publishes.
            </EmptyState>
          </Card>
        )}
        <div class="tiles choices">
          {choices?.map(({ id, title }) => (
            <a class="tile" href={buildCheckPath(id)}>
              <strong>{title ?? id}</strong>
              {title && <small>{id}</small>}
            </a>
          ))}
        </div>
        {!choices && (
          <form class="card joined" method="get">
            <Field label="The name of the ruleset">
              <input name="ruleset" required />
            </Field>
            <button type="submit">Continue</button>
          </form>
        )}
      </>
    );
    return renderPage(c, TITLE, content);
  });

  app.get("/check/:id", async (c) => {
    const ruleset = await authorizeRun(c.var.context, c.var.principal, c.req.param("id"));
    return renderPage(c, TITLE, [
      <RulesetHeading ruleset={ruleset} />,
      <UploadForm ruleset={ruleset} isCompact={false} />,
    ]);
  });

  app.post("/check/:id", async (c) => {
    const ruleset = await authorizeRun(c.var.context, c.var.principal, c.req.param("id"));
    const [heading, form] = [<RulesetHeading ruleset={ruleset} />, <UploadForm ruleset={ruleset} isCompact />];
    try {
      const run = await checkUploadedFile(c, ruleset.id);
      const verdict = <Verdict run={run} fileName={run.options.fileName || "The file"} />;
      return renderPage(c, TITLE, [heading, verdict, form, <Report run={run} outline={ruleset.plan.outline} />]);
    } catch (error) {
      if (!(error instanceof AssayError) || error.code === "internal") throw error;
      const errorNotice = (
        <p class="notice bad" role="alert">
          <strong>The file could not be checked.</strong> {error.message}
        </p>
      );
      return renderPage(c, TITLE, [heading, errorNotice, form], HTTP_STATUS_BY_CODE[error.code]);
    }
  });
}
