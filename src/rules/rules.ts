// Compiles the entries of `rules`, including branches.

import { DATA } from "../model/outline.ts";
import { getTypedKeys, ruleKinds } from "./checks/index.ts";
import type { DiagnosticContext } from "./diagnostics.ts";
import { getQueryOutputs, listReferencedFields } from "./expressions/expression.ts";
import { applyAuthorText } from "./headings.ts";
import { joinWords } from "./phrase.ts";
import type { RuleGuard } from "./plan.ts";
import type { RuleList, RuleSettings } from "./rule-list.ts";
import type { RuleSource } from "./schema.ts";

const kindNames = getTypedKeys(ruleKinds);

async function addBranch(
  list: RuleList,
  source: RuleSource,
  settings: RuleSettings,
  context: DiagnosticContext,
): Promise<void> {
  await addRules(list, source.rules, settings, context.at("rules"));
  if (!source.else) return;
  if (source.when === undefined) context.at("else").report("`else` needs a `when` beside it.", { key: true });
  const guards = settings.guards.with(-1, { ...(settings.guards.at(-1) as RuleGuard), otherwise: true });
  const conditions = [...settings.conditions.slice(0, -1), `not (${source.when})`];
  await addRules(list, source.else, { ...settings, guards, conditions }, context.at("else"));
}

async function addRule(
  list: RuleList,
  source: RuleSource,
  parentSettings: RuleSettings,
  context: DiagnosticContext,
): Promise<void> {
  const isBranch = Boolean(source.rules ?? source.else);
  const kinds = kindNames.filter((name) => source[name] !== undefined);
  const [kind] = kinds;
  if (source.id === undefined) context.report("This rule needs an `id`.");
  else if (!/^\S\P{Cc}{0,199}$/u.test(source.id))
    context.at("id").report("An id is one line of at most 200 characters.");
  if (kinds.length + Number(isBranch) !== 1) {
    const foundText = kind ? `This one has ${joinWords([...kinds, ...(isBranch ? ["rules"] : [])])}.` : "";
    context.report(`A rule has one of ${joinWords([...kindNames, "rules"], "or")}. ${foundText}`.trim());
  }
  for (const key of ["missing", "flag", "by"] as const) {
    const supportingKinds = kindNames.filter((name) => ruleKinds[name].supportedOptions.includes(key));
    if (source[key] !== undefined && !supportingKinds.some((name) => name === kind)) {
      context.at(key).report(`\`${key}\` goes with ${joinWords(supportingKinds, "or")}.`, { key: true });
    }
  }

  const name = source.id ?? `at line ${context.getPosition().line}`;
  const id = parentSettings.table === DATA ? name : `${parentSettings.table}.${name}`;
  list.reserve(id);
  if (isBranch && source.renamed_from) {
    context
      .at("renamed_from")
      .report("A branch has no anomalies of its own. Set `renamed_from` on its rules.", { key: true });
  }
  // A `sql` rule's message and link can reference the query's outputs, so they are compiled after the query.
  const { message, link, ...optionsWithoutMessage } = source;
  let settings = await list.extendSettings(
    parentSettings,
    kind === "sql" ? optionsWithoutMessage : source,
    context,
    isBranch ? id : null,
  );
  if (isBranch) await addBranch(list, source, settings, context);
  if (!kind) return;
  const drafts = await context
    .at(kind)
    .attempt(() => ruleKinds[kind].draft({ catalog: list.catalog, source, settings, context }));
  for (const draft of [drafts ?? []].flat()) {
    const { check, part } = draft;
    const suffix = part ? `.${part.name}` : "";
    for (const previousName of source.renamed_from ?? []) {
      const previousId = parentSettings.table === DATA ? previousName : `${parentSettings.table}.${previousName}`;
      list.renames.push({ id: id + suffix, previousId: previousId + suffix, context: context.at("renamed_from") });
    }
    if (kind === "sql" && check.kind === "sql") {
      const outputs = getQueryOutputs(check.query).map((output) => output.name);
      settings = await list.extendSettings({ ...settings, outputs }, { message, link }, context);
    }
    for (const field of [...draft.checkedFields, ...listReferencedFields(settings.guards)])
      list.catalog.getField(field).expected = true;
    // One heading for all parts would hide which of them failed.
    const texts = part ? draft : applyAuthorText(draft, source);
    await context
      .at("id")
      .attempt(() => list.add(id + suffix, part?.kind ?? kind, texts, { ...settings, ...part?.settings }, context));
  }
}

export async function addRules(
  list: RuleList,
  sources: RuleSource[] | undefined,
  parentSettings: RuleSettings,
  context: DiagnosticContext,
): Promise<void> {
  for (const [index, source] of (sources ?? []).entries())
    await addRule(list, source, parentSettings, context.at(index));
}
