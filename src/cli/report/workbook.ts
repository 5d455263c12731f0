// The xlsx report: a summary sheet, then a sheet for each rule with findings, listing each finding's rows.
import type { Cell, Sheet } from "../../formats/sheets/sheet.ts";
import { writeXlsx } from "../../formats/xlsx/write.ts";
import type { Finding, ReportInput } from "./result.ts";
import { formatSuggestion } from "./snippet.ts";

const BATCH_ROWS = 1000;

async function* listRuleFindings({ findings }: ReportInput, rule: string): AsyncGenerator<Finding> {
  for await (const finding of findings(new Set([rule]))) if (finding.rule === rule) yield finding;
}

async function buildRuleSheet(result: ReportInput, rule: string): Promise<Sheet> {
  const first: Finding = (await listRuleFindings(result, rule).next()).value;
  const names = Object.keys({ ...first.key, ...first.values });
  async function* batches() {
    const rows: Cell[][] = [];
    for await (const finding of listRuleFindings(result, rule)) {
      const { members, message, count } = finding;
      for (const { key, values, line, file } of members.length > 0 ? members : [{ ...finding, line: null }]) {
        const cells = { ...key, ...values };
        const detailCells = [message, formatSuggestion(finding) || null, file ?? result.input, line, count];
        rows.push([...names.map((name) => cells[name] ?? null), ...detailCells]);
      }
      if (rows.length >= BATCH_ROWS) yield rows.splice(0);
    }
    yield rows;
  }
  return { name: rule, columns: [...names, "Message", "Suggestion", "File", "Line", "Rows"], batches: batches() };
}

async function* buildSheets(result: ReportInput): AsyncGenerator<Sheet> {
  const { rules } = result.run;
  const rows = rules.map(({ id, severity, status, findings, passed, failed, skipped, reason = null }) => {
    return [id, severity, status, findings, passed, failed, skipped, reason];
  });
  const columns = ["Rule", "Severity", "Status", "Anomalies", "Rows passed", "Rows failed", "Rows skipped", "Note"];
  yield { name: "Summary", columns, batches: [rows] };
  for (const { id, findings } of rules) if (findings > 0) yield await buildRuleSheet(result, id);
}

export const renderWorkbookReport = (result: ReportInput): AsyncGenerator<Uint8Array> => writeXlsx(buildSheets(result));
