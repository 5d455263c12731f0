// Adds the built-in rules that apply to a whole run.
import type { DiagnosticContext } from "./diagnostics.ts";
import type { RuleText } from "./headings.ts";
import type { OutputPlan } from "./output-plan.ts";
import type { RuleList, RuleSettings } from "./rule-list.ts";

export const VOLUME_DROP_RULE = "dataset.volume_drop";
export const OUTPUT_NOT_SAVED_RULE = "dataset.output_not_saved";

const SHEETS_TEXT = {
  description: "No sheet with the same header is left out of a workbook.",
  heading: "A sheet of the workbook was not checked",
};
const VOLUME_DROP_TEXT = {
  description: "A full run is about as large as earlier ones.",
  heading: "There is much less data than usual",
};
const OUTPUT_TEXT = { description: "The outputs are saved.", heading: "The outputs were not saved" };

export async function addRunRules(
  list: RuleList,
  rootSettings: RuleSettings,
  { testsVolume, output }: { testsVolume: boolean; output: OutputPlan },
  context: DiagnosticContext,
): Promise<void> {
  const addRule = (id: string, text: RuleText, severity: RuleSettings["severity"]) =>
    context.attempt(() => {
      if (list.outlines.has(id)) context.report(`The id "${id}" is that of a built-in rule.`);
      list.addOutline(id, id.slice(id.lastIndexOf(".") + 1), text, { ...rootSettings, severity, cost: null });
    });
  for (const { plan } of list.catalog.tables.values()) {
    const { sheet, format = "xlsx" } = plan.read;
    if (plan.role === "nested" || plan.lookup || sheet !== undefined || format !== "xlsx") continue;
    await addRule(`${plan.label}.sheets`, SHEETS_TEXT, "warning");
  }
  if (testsVolume) await addRule(VOLUME_DROP_RULE, VOLUME_DROP_TEXT, "warning");
  if (output.named.some(({ save }) => save)) await addRule(OUTPUT_NOT_SAVED_RULE, OUTPUT_TEXT, "error");
}
