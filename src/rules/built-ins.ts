// Adds the built-in rules that every ruleset has.

import { DATA } from "../model/outline.ts";
import { describeTypeRule } from "./checks/type.ts";
import type { DiagnosticContext } from "./diagnostics.ts";
import { listReferencedFields } from "./expressions/expression.ts";
import type { RuleText } from "./headings.ts";
import { getConvertedPairs } from "./join-pairs.ts";
import { describeFieldValues } from "./phrase.ts";
import type { TablePlan } from "./plan.ts";
import { buildRuleId, type RuleList, type RuleSettings } from "./rule-list.ts";
import type { ColumnSource } from "./schema.ts";

const SHAPE_TEXT = { description: "Every record can be read.", heading: "A record could not be read" };
const WHERE_HEADING = "It is not clear whether a row should be checked";

function addRowRules(
  list: RuleList,
  { name, label, role, on, where }: TablePlan,
  rootSettings: RuleSettings,
  maintainer: string | null,
  context: DiagnosticContext,
): void {
  const settings = { ...rootSettings, table: role === "nested" ? name : DATA };
  if (role !== "side") {
    const draft = {
      check: { kind: "shape" as const },
      checkedFields: [],
      defaultMessage: [],
      ...SHAPE_TEXT,
    };
    list.add(
      `${label}.shape`,
      "shape",
      draft,
      { ...settings, owner: maintainer, evidence: [], link: null },
      context,
      true,
    );
  }
  if (role !== "side" && where) {
    const description = "The ruleset's `where` can be worked out for every row.";
    list.add(
      `${label}.where`,
      "where",
      {
        check: { kind: "where" },
        checkedFields: listReferencedFields(where),
        defaultMessage: [],
        description,
        heading: WHERE_HEADING,
      },
      { ...settings, owner: maintainer },
      context,
      true,
    );
  }
  if (on.length > 0) {
    const ours = on.map((pair) => pair.ours);
    const description = `No row has more than one partner in ${name}.`;
    const checkedFields = [...ours, ...on.map((pair) => pair.theirs)];
    list.add(
      `${label}.fanout`,
      "fanout",
      {
        check: { kind: "fanout", table: name },
        checkedFields: checkedFields,
        defaultMessage: describeFieldValues(list.catalog, ours),
        description,
        heading: `A row matches more than one row of ${name}`,
      },
      settings,
      context,
      true,
    );
  }
}

export async function addBuiltIns(
  list: RuleList,
  rootSettings: RuleSettings,
  maintainer: string | null,
  sources: Map<number, ColumnSource>,
  context: DiagnosticContext,
): Promise<void> {
  const { catalog } = list;
  const addOutline = (
    label: string,
    kind: string,
    text: RuleText,
    settings = { ...rootSettings, owner: maintainer },
    fields: number[] = [],
  ): Promise<unknown> =>
    context.attempt(() => {
      const id = buildRuleId(label, kind);
      if (list.outlines.get(id)?.builtIn === false) context.report(`The id "${id}" is that of a built-in rule.`);
      list.addOutline(id, kind, text, settings, fields);
    });
  for (const { plan } of catalog.tables.values()) {
    const { label, role } = plan;
    await context.attempt(() => addRowRules(list, plan, rootSettings, maintainer, context));
    const tableName = role === "data" ? "The input" : `The table ${label}`;
    await addOutline(label, "header", {
      description: "No column that is read is named twice.",
      heading: `${tableName} has two columns with the same name`,
    });
    if (!plan.allowEmpty)
      await addOutline(label, "empty", {
        description: "There is at least one row.",
        heading: `${tableName} has no rows to check`,
      });
    if (role === "side") await addOutline(label, "shape", SHAPE_TEXT);
    if (role === "side" && plan.where)
      await addOutline(label, "where", {
        description: "The table's `where` can be worked out for every row.",
        heading: WHERE_HEADING,
      });
  }
  const tables = [...catalog.tables.values()].map(({ plan }) => plan);
  const convertedPairs = getConvertedPairs(catalog.fields, tables, list.listRules());
  const ourFieldByTheirs = new Map(convertedPairs.map(({ ours, theirs }) => [theirs, catalog.getField(ours)]));
  for (const [index, field] of catalog.fields.entries()) {
    if (!("cell" in field.origin)) continue;
    const {
      owner = rootSettings.owner,
      severity = rootSettings.severity,
      cost = rootSettings.cost,
    } = sources.get(index) ?? {};
    const settings = { ...rootSettings, owner, severity, cost };
    await addOutline(
      field.label,
      "present",
      {
        description: `The input has the column ${field.label}.`,
        heading: `The whole column ${field.label} is missing`,
      },
      { ...settings, owner: maintainer ?? owner },
      [index],
    );
    const typedField = ourFieldByTheirs.get(index) ?? field;
    const isReportedOnce = catalog.getTable(field.table).plan.role === "side" || ourFieldByTheirs.has(index);
    if (isReportedOnce && typedField.type.name !== "text") {
      await addOutline(field.label, "type", describeTypeRule(field.label, typedField), settings, [index]);
    }
  }
}
