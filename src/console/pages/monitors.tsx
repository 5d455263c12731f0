import { z } from "zod";
import { formatNumber } from "../../lib/format.ts";
import { buildConsolePath } from "../../services/links.ts";
import { listMonitoredDatasets, listMonitorSeries } from "../../services/monitors/read.ts";
import { Badge, Card, EmptyState, Heading, Pager, Table } from "../components/blocks.tsx";
import { MonitorCharts } from "../components/monitor-chart.tsx";
import { renderPage } from "../layout.tsx";
import { type ConsoleApp, type ConsoleContext, getQueryFields, parseQuery } from "../request.ts";

const PAGE_SIZE = 12;

const querySchema = z.object({ ruleset: z.string(), dataset: z.string(), cursor: z.string() }).partial();

async function renderDatasets(c: ConsoleContext) {
  const datasets = await listMonitoredDatasets(c.var.context, c.var.principal);
  const content = (
    <>
      <Heading title="Monitors" lead="What each dataset usually looks like, learned from its earlier runs." />
      <Card>
        {datasets.length === 0 ? (
          <EmptyState title="Nothing is monitored yet">
            Add <code>monitor: true</code> to a ruleset, and run it on its source.
          </EmptyState>
        ) : (
          <Table name="Monitored datasets" headers={["Ruleset", "Dataset", "Series#", "Status"]}>
            {datasets.map(({ ruleset, dataset, seriesCount, alertCount }) => (
              <tr>
                <td class="main">
                  <a href={buildConsolePath("/monitors", { ruleset, dataset })}>{ruleset}</a>
                </td>
                <td>
                  <bdi>{dataset}</bdi>
                </td>
                <td class="number">{formatNumber(seriesCount)}</td>
                <td>
                  {alertCount > 0 ? (
                    <Badge variant="warning" label="Out of range" />
                  ) : (
                    <Badge variant="pass" label="No alert" />
                  )}
                </td>
              </tr>
            ))}
          </Table>
        )}
      </Card>
    </>
  );
  return renderPage(c, "Monitors", content);
}

export function registerMonitorPages(app: ConsoleApp): void {
  app.get("/monitors", async (c) => {
    const { ruleset, dataset, cursor } = parseQuery(c, querySchema);
    if (ruleset === undefined) return renderDatasets(c);
    const { context, principal } = c.var;
    const page = await listMonitorSeries(
      context,
      principal,
      { ruleset: [ruleset], dataset },
      { limit: PAGE_SIZE, cursor },
    );
    const content = (
      <>
        <Heading
          title={ruleset}
          lead={dataset && <bdi>Dataset {dataset}</bdi>}
          back={["Monitors", buildConsolePath("/monitors")]}
        />
        {page.items.length === 0 && <EmptyState title="No run of this ruleset has been observed yet" />}
        <MonitorCharts items={page.items} linksToAlerts />
        <Pager path="/monitors" fields={getQueryFields(c)} nextCursor={page.nextCursor} />
      </>
    );
    return renderPage(c, `Monitors of ${ruleset}`, content);
  });
}
