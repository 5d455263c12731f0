// Collects a ruleset's rules during compilation and resolves the options that they inherit.
import { didYouMean } from "../lib/nearest-match.ts";
import type { RuleOutline } from "../model/outline.ts";
import type { Catalog } from "./catalog.ts";
import { type DiagnosticContext, RulesetError } from "./diagnostics.ts";
import { castToText } from "./expressions/calls.ts";
import { listOuterExpressions, listReferencedTables } from "./expressions/expression.ts";
import { capitalizeHeading, type RuleText } from "./headings.ts";
import { parsePhrase } from "./phrase.ts";
import type { Check, Phrase, Rule, RuleGuard } from "./plan.ts";
import type { RuleOptions } from "./schema.ts";
import { compileCondition, compileExpression, resolveFieldName } from "./scope.ts";

export const MAX_RULES = 5000;
/** Each of these rules adds a grouping to one query, whose memory grows faster than their number. */
const MAX_GROUPING_RULES = 250;

/** A rule's own options merged with those of the enclosing ruleset, column or branch. */
export interface RuleSettings extends Omit<Rule, "id" | "check" | "checkedFields" | "defaultMessage" | "builtIn"> {
  review: string | null;
  cost: number | null;
  partitioned: boolean;
  /** The source text of the rule's `when` conditions. */
  conditions: string[];
  /** The output columns of a `sql` rule, which its message can reference. */
  outputs?: string[];
}

/** A compiled check, before it is combined with an id and options into a `Rule`. */
export interface CheckDraft extends RuleText {
  check: Check;
  checkedFields: number[];
  defaultMessage: Phrase;
  /** Set if it is one of several rules from one entry. `name` extends the id, and the others override. */
  part?: { name: string; kind?: string; settings?: Partial<RuleSettings> };
}

/** A rule's previous id and the location that declares it. */
export interface Rename {
  id: string;
  previousId: string;
  context: DiagnosticContext;
}

export function createRootSetting(table: string): RuleSettings {
  const defaults = { owner: null, ownerBy: null, review: null, cost: null, message: null, link: null };
  return {
    table,
    ...defaults,
    severity: "error",
    partitioned: true,
    tolerance: { rows: 0 },
    guards: [],
    conditions: [],
    enabled: [],
    evidence: [],
    segmentBy: [],
    fix: [],
    tags: [],
  };
}

export const buildRuleId = (...parts: string[]): string => parts.join(".").replace(/\p{Cc}+/gu, " ");

function getRuleLevel({ check, guards }: Rule): RuleOutline["about"] {
  if (check.kind === "header" || (check.kind === "aggregate" && check.by.length === 0)) return "table";
  const readsOtherRows =
    listReferencedTables(check).length > 0 ||
    listOuterExpressions([check, guards]).some((node) => node.kind === "aggregate" && node.over);
  return readsOtherRows || ["grain", "determines", "aggregate", "sql"].includes(check.kind) ? "group" : "row";
}

export class RuleList {
  readonly catalog: Catalog;
  #groupingRuleCount = 0;
  readonly outlines = new Map<string, RuleOutline>();
  readonly renames: Rename[] = [];
  readonly #rules = new Map<string, { rule: Rule; context: DiagnosticContext }>();
  readonly #needs: { guard: RuleGuard; table: string; context: DiagnosticContext }[] = [];
  /** Ids that `needs` may reference although no rule has them: branches, and rules that failed to compile. */
  readonly #reserved = new Set<string>();

  constructor(catalog: Catalog) {
    this.catalog = catalog;
  }

  async extendSettings(
    parentSettings: RuleSettings,
    options: RuleOptions,
    context: DiagnosticContext,
    branch: string | null = null,
  ): Promise<RuleSettings> {
    const { catalog } = this;
    const { table } = parentSettings;
    const settings: RuleSettings = {
      ...parentSettings,
      severity: options.severity ?? parentSettings.severity,
      owner: options.owner ?? parentSettings.owner,
      ownerBy: options.owner === undefined ? parentSettings.ownerBy : null,
      review: options.review ?? parentSettings.review,
      cost: options.cost ?? parentSettings.cost,
      partitioned: options.partition ?? parentSettings.partitioned,
      tags: [...parentSettings.tags, ...(options.tags ?? [])],
    };
    const applyOption = async <Key extends keyof RuleOptions>(
      key: Key,
      use: (value: NonNullable<RuleOptions[Key]>) => unknown,
    ): Promise<void> => {
      const value = options[key];
      if (value !== undefined) await context.at(key).attempt(() => use(value));
    };
    const updateSettings = (values: Partial<RuleSettings>): RuleSettings => Object.assign(settings, values);

    await applyOption("evidence", (names) =>
      updateSettings({ evidence: names.map((name) => resolveFieldName(catalog, table, name)) }),
    );
    await applyOption("segment_by", (names) =>
      updateSettings({ segmentBy: names.map((name) => resolveFieldName(catalog, table, name)) }),
    );
    const allowed = { windows: "assert" in options, aggregates: "aggregate" in options };
    const phraseOptions = { outputs: parentSettings.outputs, allowed };
    await applyOption("message", async (text) =>
      updateSettings({ message: await parsePhrase(catalog, table, text, phraseOptions) }),
    );
    await applyOption("link", async (text) => {
      if (!/^https?:\/\/[^/{]+\//i.test(text))
        throw new RulesetError("A link starts with http:// or https://, a host and a slash.");
      updateSettings({ link: await parsePhrase(catalog, table, text, phraseOptions) });
    });
    await applyOption("tolerance", (text) =>
      updateSettings({ tolerance: text.endsWith("%") ? { percent: Number.parseFloat(text) } : { rows: Number(text) } }),
    );
    await applyOption("enabled", async (text) =>
      updateSettings({ enabled: [...parentSettings.enabled, await compileCondition(catalog, null, text)] }),
    );
    await applyOption("owner_by", async (text) =>
      updateSettings({ ownerBy: castToText(await compileExpression(catalog, table, text)) }),
    );
    for (const [name, text] of Object.entries(options.fix ?? {})) {
      await context.at("fix", name).attempt(async () => {
        const fix = {
          field: catalog.resolveField(table, name),
          value: await compileExpression(catalog, table, text, { windows: true }),
        };
        updateSettings({ fix: [...settings.fix.filter(({ field }) => field !== fix.field), fix] });
      });
    }

    const guard: RuleGuard = { needs: [...(options.needs ?? [])], when: null, otherwise: false, branch };
    await applyOption("when", async (text) => {
      guard.when = await compileCondition(catalog, table, text, { windows: true });
      updateSettings({ conditions: [...parentSettings.conditions, text] });
    });
    if (guard.needs.length > 0) this.#needs.push({ guard, table, context: context.at("needs") });
    return guard.needs.length > 0 || guard.when || branch
      ? updateSettings({ guards: [...parentSettings.guards, guard] })
      : settings;
  }

  reserve(id: string): void {
    this.#reserved.add(id);
  }

  /** Registers only an outline, as for a table-level rule that the engine evaluates itself. */
  addOutline(
    id: string,
    kind: string,
    { description, heading }: RuleText,
    settings: RuleSettings,
    fields: number[] = [],
  ): RuleOutline {
    const { severity, owner, review, cost, tags, partitioned } = settings;
    const columns = fields.map((field) => this.catalog.getField(field).label);
    const outline: RuleOutline = {
      id,
      kind,
      about: "table",
      severity,
      owner,
      review,
      cost,
      tags,
      description,
      heading: capitalizeHeading(heading),
      columns,
      partitioned,
      builtIn: true,
      renamedFrom: [],
    };
    if (!this.outlines.has(id)) this.outlines.set(id, outline);
    return outline;
  }

  add(
    id: string,
    kind: string,
    draft: CheckDraft,
    settings: RuleSettings,
    context: DiagnosticContext,
    builtIn = false,
  ): void {
    if (this.outlines.has(id)) throw new RulesetError(`Two rules have the id "${id}".`, id);
    if (this.#rules.size >= MAX_RULES) throw new RulesetError(`A ruleset has at most ${MAX_RULES} rules.`);
    if (draft.check.kind === "grain" || draft.check.kind === "determines") {
      if (this.#groupingRuleCount === MAX_GROUPING_RULES) {
        throw new RulesetError(`A ruleset has at most ${MAX_GROUPING_RULES} unique, grain and determines rules.`);
      }
      this.#groupingRuleCount += 1;
    }
    const { review, cost, partitioned, conditions, outputs, ...options } = settings;
    const { description, heading, part, ...parts } = draft;
    const rule: Rule = { id, ...parts, ...options, builtIn };
    this.#rules.set(id, { rule, context });
    Object.assign(this.addOutline(id, kind, draft, settings, draft.checkedFields), {
      about: getRuleLevel(rule),
      builtIn,
    });
  }

  listRules(): Rule[] {
    return [...this.#rules.values()].map(({ rule }) => rule);
  }

  #resolveNeeds(): void {
    const allRules = this.listRules();
    for (const { guard, table, context } of this.#needs) {
      const ids = guard.needs.flatMap((rawId, index) => {
        const id = [`${table}.${rawId}`, rawId].find((name) => this.#rules.has(name) || this.#reserved.has(name));
        if (id === undefined)
          context.at(index).report(`Unknown rule "${rawId}".${didYouMean(rawId, this.#rules.keys())}`);
        if (id !== undefined && this.#rules.has(id)) return [id];
        const isMember = (rule: Rule): boolean =>
          rule.guards.some(({ branch }) => branch === id) ||
          (rule.check.kind === "compare" && rule.id.startsWith(`${id}.`));
        return allRules.filter(isMember).map((rule) => rule.id);
      });
      // Mutates the array in place, because both sides of a branch share it.
      guard.needs.splice(0, guard.needs.length, ...ids);
    }
  }

  /** Returns all rules, sorted so that each follows the rules in its `needs`. */
  finish(): { rule: Rule; context: DiagnosticContext }[] {
    this.#resolveNeeds();
    const ordered = new Map<string, { rule: Rule; context: DiagnosticContext }>();
    const visit = (id: string, stack: string[]): void => {
      const entry = this.#rules.get(id);
      if (!entry || ordered.has(id)) return;
      if (stack.includes(id)) {
        entry.context.report(
          `These rules need each other: ${[...stack.slice(stack.indexOf(id)), id].join(", then ")}.`,
        );
        return;
      }
      for (const needed of entry.rule.guards.flatMap(({ needs }) => needs)) {
        visit(needed, [...stack, id]);
        const [ours, theirs] = [this.outlines.get(id), this.outlines.get(needed)];
        // Whether a row passes a group-level or table-level rule depends on the other rows in the run.
        if (ours?.about === "row" && theirs?.about !== "row") ours.about = "group";
      }
      ordered.set(id, entry);
    };
    for (const id of this.#rules.keys()) visit(id, []);
    return [...ordered.values()];
  }
}
