// Adds the derived values that outputs display, besides the input's cells, as columns of the run's program.

import { DATA } from "../../../model/outline.ts";
import { castToText } from "../../../rules/expressions/calls.ts";
import { type Expression, listReferencedFields } from "../../../rules/expressions/expression.ts";
import type { BoundTemplate, NamedOutput, OutputColumn } from "../../../rules/output-plan.ts";
import type { Field } from "../../../rules/plan.ts";
import { isNumber, isTime } from "../../../rules/value-type.ts";
import { expandSourceFields } from "../../compile/dependencies.ts";
import { FAILED } from "../../compile/outcome-builder.ts";
import type { Program } from "../../compile/program.ts";
import type { CompiledRule } from "../../compile/rule-sql.ts";
import { asVarchar, buildCoalesceSql, buildIfSql, isTrue, NULL_TEXT } from "../../compile/sql/sql-builder.ts";
import type { View } from "../../compile/sql/view.ts";
import type { ResolvedInputs } from "../../resolve/resolve-inputs.ts";
import type { TableDiagnostic } from "../../resolve/table-diagnostics.ts";
import { buildLocalTimeSql, fillTemplate } from "./fill.ts";
import type { Derived, NamedLayout, OutputSelection } from "./layout.ts";

export class Derivations {
  /** `expression AS name`, for the data's frame. */
  readonly columns: string[] = [];
  readonly #view: View;
  readonly #compiledRules: CompiledRule[];
  readonly #diagnostics: TableDiagnostic[];

  constructor(program: Program, { selection, diagnostics }: ResolvedInputs) {
    this.#view = program.views.getView(DATA);
    this.#compiledRules = program.compiledRules.filter(
      ({ rule }) => rule.table === DATA && selection.reported.has(rule.id),
    );
    this.#diagnostics = diagnostics;
  }

  #addColumn(sql: string): string {
    const name = `derived${this.columns.length}`;
    this.columns.push(`${this.#view.share(sql)} AS ${name}`);
    return name;
  }

  #deriveValue(expression: Expression): Derived {
    const { sql, errorCode } = this.#view.render(castToText(expression));
    const misfit = errorCode && { misfit: this.#addColumn(`${errorCode} IS NOT NULL`) };
    return { sql: this.#addColumn(asVarchar(sql)), type: expression.type, ...misfit };
  }

  deriveTemplate(filling: BoundTemplate): Derived {
    const { sql, misfit } = fillTemplate(this.#view, filling);
    return { sql: this.#addColumn(sql), misfit: this.#addColumn(misfit) };
  }

  deriveParts(): OutputSelection[] {
    return [...this.#view.views.plan.fields.entries()]
      .filter(([, { table, origin }]) => table === DATA && "segment" in origin)
      .map(([field, { name, type }]) => ({
        ...this.#deriveValue({ kind: "field", field, type }),
        form: "derived",
        name,
        width: null,
      }));
  }

  deriveBranches(): string {
    const { sql } = this.#view;
    const taken = new Map(this.#compiledRules.flatMap(({ branches }) => branches));
    const names = [...taken].map(([name, isTaken]) => buildIfSql(isTaken(), sql.text(name)));
    return names.length > 0 ? this.#addColumn(`nullif(${sql.dialect.joinTexts(", ", names)}, '')`) : NULL_TEXT;
  }

  /** Uses the column's own format, so that the corrected cell parses to the same value. */
  #formatFixValue(value: Expression, { format, type }: Field, getEvaluatedSql: () => string): string {
    const view = this.#view;
    if (value.kind === "literal" && value.text === null) return "''";
    if (format && isTime(value.type)) {
      const time = view.render(value, getEvaluatedSql).sql;
      return `strftime(${format.includes("%z") ? time : buildLocalTimeSql(view, time, value.type)}, ${view.sql.text(format)})`;
    }
    const text = view.render(castToText(value), getEvaluatedSql).sql;
    const { decimal } = view.table.parseOptions;
    return isNumber(type) && isNumber(value.type) ? `replace(${text}, '.', ${view.sql.text(decimal)})` : text;
  }

  /** The first rule that the row fails, and whose fix has a value for it, corrects the cell. */
  deriveFix(index: number): string | undefined {
    const fixes = this.#compiledRules.flatMap(({ rule, outcomeBuilder, compiledCheck }) =>
      rule.fix
        .filter(({ field }) => field === index)
        .map(({ value }) =>
          buildIfSql(
            compiledCheck.buildJointFailureSql?.() ?? `${outcomeBuilder.buildOutcomeSql()} = ${FAILED}`,
            this.#formatFixValue(value, this.#view.views.field(index), () => this.#view.buildIsUsableSql()),
          ),
        ),
    );
    return fixes.length > 0 ? this.#addColumn(buildCoalesceSql(fixes) as string) : undefined;
  }

  #deriveOutputColumn(column: OutputColumn): OutputSelection {
    const { name, width } = column;
    if (column.form === "inputs" || column.form === "mark") return column;
    if ("field" in column) {
      const { cell } = this.#view.views.field(column.field).origin as { cell: number };
      return { name, width, form: column.form === "field" ? "cell" : "original", cell };
    }
    const derived = column.form === "value" ? this.#deriveValue(column.value) : this.deriveTemplate(column.filling);
    return { ...derived, form: "derived", name: name ?? "", width };
  }

  #deriveCondition(where: Expression): Derived {
    const { sql, errorCode } = this.#view.render(where);
    return {
      sql: this.#addColumn(isTrue(sql)),
      ...(errorCode && { misfit: this.#addColumn(`${errorCode} IS NOT NULL`) }),
    };
  }

  deriveNamedOutput({ where, columns, ...settings }: NamedOutput): NamedLayout {
    const picked = columns.flatMap((column) => ("field" in column ? [column.field] : []));
    const read = expandSourceFields(this.#view.views.plan, [...picked, ...listReferencedFields([where, columns])]);
    const blockingDiagnostic = this.#diagnostics.find(
      ({ blocks, isQuiet }) => !isQuiet && Array.isArray(blocks) && blocks.some((field) => read.includes(field)),
    );
    return {
      ...settings,
      where: where && this.#deriveCondition(where),
      picks: columns.map((column) => this.#deriveOutputColumn(column)),
      obstacle: blockingDiagnostic?.message ?? null,
    };
  }
}
