import { z } from "zod";
import { hasRole } from "../../services/access.ts";
import { buildConsolePath } from "../../services/links.ts";
import { listRuns, runStatuses } from "../../services/runs/read.ts";
import { Heading, Pager } from "../components/blocks.tsx";
import { type Choice, Field, Select, toChoices } from "../components/forms.tsx";
import { DurationTrend, RunTable } from "../components/runs.tsx";
import { renderPage } from "../layout.tsx";
import { listAllDocuments } from "../reference-data.ts";
import { type ConsoleApp, getQueryFields, parseQuery } from "../request.ts";

const PAGE_SIZE = 50;

const querySchema = z
  .object({ ruleset: z.string(), dataset: z.string(), status: z.enum(runStatuses), cursor: z.string() })
  .partial();

const statusChoices: Choice[] = Object.entries({
  queued: "Queued",
  running: "Running",
  succeeded: "Finished",
  failed: "Could not check",
  cancelled: "Cancelled",
});

export function registerRunListPages(app: ConsoleApp): void {
  app.get("/runs", async (c) => {
    const { context, principal } = c.var;
    const filter = parseQuery(c, querySchema);
    const { items, nextCursor } = await listRuns(context, principal, { ...filter, limit: PAGE_SIZE });
    const rulesets = hasRole(principal, "read")
      ? (await listAllDocuments(c, "ruleset")).map(({ id }) => id)
      : items.map(({ ruleset }) => ruleset);
    const content = (
      <>
        <Heading title="Runs" lead="Each check of a file or table, newest first. Choose a ruleset to see its trend." />
        {filter.ruleset && <DurationTrend runs={items} />}
        <section class="card">
          <div class="filters">
            <form method="get" action={buildConsolePath("/runs")}>
              <Select
                label="Ruleset"
                name="ruleset"
                blank="Any ruleset"
                selected={filter.ruleset}
                choices={toChoices(rulesets)}
              />
              <Select
                label="Status"
                name="status"
                blank="Any status"
                selected={filter.status}
                choices={statusChoices}
              />
              <Field label="Dataset">
                <input name="dataset" value={filter.dataset} placeholder="Any dataset" />
              </Field>
              <button type="submit">Filter</button>
            </form>
          </div>
          <RunTable runs={items} />
          <Pager path="/runs" fields={getQueryFields(c)} nextCursor={nextCursor} />
        </section>
      </>
    );
    return renderPage(c, "Runs", content);
  });
}
