// Translates one model, seed, snapshot or source table into a ruleset.
import { z } from "zod";
import { foldName } from "../../lib/fold-name.ts";
import { DATA } from "../../model/outline.ts";
import { declareTable, toTableName } from "../checks.ts";
import { getOwnEntry, namesSchema, parseElement, type SourceObject, UntranslatableError } from "../source-document.ts";
import { formatSqlName } from "../sql.ts";
import { RuleWriter, type Settings, Translation } from "../translation.ts";
import { builtInTests } from "./built-in-tests.ts";
import { type ColumnReference, type ColumnType, ColumnTypes, parseDataType } from "./column-types.ts";
import { aggregateExpectations } from "./expectations-aggregates.ts";
import { rowExpectations } from "./expectations-rows.ts";
import { schemaExpectations } from "./expectations-schema.ts";
import { listLiterals, renderJinja } from "./jinja.ts";
import { formatResourceKey, parseReference, type Resource, readOwner, type TestDeclaration } from "./resources.ts";
import { flag, parseColumnName, sqlText, type TestTranslator, type TranslatedTest } from "./test-definition.ts";
import { planSeverities, thresholdShape } from "./thresholds.ts";
import { utilsTests } from "./utils-tests.ts";

const TESTS_BY_PACKAGE: Record<string, Record<string, TestTranslator>> = {
  dbt: builtInTests,
  dbt_utils: utilsTests,
  dbt_expectations: { ...rowExpectations, ...aggregateExpectations, ...schemaExpectations },
};

const configSchema = z.object({
  ...thresholdShape,
  where: sqlText.optional(),
  enabled: flag.default(true),
  tags: namesSchema.default([]),
});

export interface ProjectContext {
  resources: Map<string, Resource>;
  variables: SourceObject;
  connection: string | undefined;
}

function findTranslator(testName: string): TestTranslator {
  const [name = "", packageName = "dbt"] = testName.split(".").reverse();
  const tests = getOwnEntry(TESTS_BY_PACKAGE, packageName);
  const translator = tests && getOwnEntry(tests, name);
  if (translator) return translator;
  throw new UntranslatableError(
    tests && packageName !== "dbt"
      ? `No rule corresponds to ${testName}.`
      : `${testName} is a macro of the project or of a package other than dbt-utils and dbt-expectations.`,
  );
}

export class ResourceTranslator {
  readonly #resource: Resource;
  readonly #project: ProjectContext;
  readonly #translation: Translation;
  readonly #types = new ColumnTypes();
  /** By the name of each table in the ruleset. */
  readonly #tables = new Map<string, Resource | undefined>();
  /** By folded name, the first spelling of each declared column and the options of its checks. */
  readonly #columns = new Map<string, { name: string; checks: Map<string, Settings>; type?: ColumnType }>();

  constructor(resource: Resource, project: ProjectContext) {
    this.#resource = resource;
    this.#project = project;
    this.#translation = new Translation(resource.name);
    this.#tables.set(DATA, resource);
  }

  translate(): Translation {
    const { description, owner, relation, tests } = this.#resource;
    const { connection } = this.#project;
    const root = new RuleWriter(this.#translation, "properties", []);
    root.set([], { description, owner, source: connection && { connection, table: relation } });
    const counts = new Map<string, number>();
    for (const test of tests) {
      const column = test.column ?? test.arguments.column_name;
      const label = `${column === undefined ? "" : `column ${column}, `}${test.name}`;
      const count = counts.set(label, (counts.get(label) ?? 0) + 1).get(label);
      this.#translation.tryTranslate(count === 1 ? label : `${label} (${count})`, (writer) =>
        this.#addTest(test, writer),
      );
    }
    this.#addColumnProperties();
    const isUnconditional = (options: Settings | undefined) => options && !options.when;
    const key = this.#columns
      .values()
      .find(({ checks }) => isUnconditional(checks.get("unique")) && isUnconditional(checks.get("required")));
    root.set([], { key: key && [key.name] });
    return this.#translation;
  }

  #getColumn(name: string) {
    return this.#columns.getOrInsertComputed(foldName(name), () => ({ name, checks: new Map() }));
  }

  #declareTable(writer: RuleWriter, text: string, canBeData: boolean): string {
    const reference = parseReference(text);
    if (!reference) throw new UntranslatableError(`Expected ref() or source(), not ${text}.`);
    if (/\b(?:v|version)\s*=/.test(text)) throw new UntranslatableError(`${text} names a version of a model.`);
    const key = formatResourceKey(reference);
    if (canBeData && key === formatResourceKey(this.#resource)) return DATA;
    const resource = this.#project.resources.get(key);
    // A source table can have the name of a model.
    const isNameTaken =
      this.#tables.has(toTableName(reference.name)) && this.#tables.get(toTableName(reference.name)) !== resource;
    const table = toTableName(isNameTaken ? `${reference.sourceName ?? "model"}_${reference.name}` : reference.name);
    this.#tables.set(table, resource);
    const { connection } = this.#project;
    // The table has a location of its own, so that it stays for the other tests if this one is rejected.
    const tableWriter = new RuleWriter(writer.translation, `table ${table}`, []);
    const relation = resource?.relation ?? [reference.sourceName, reference.name].filter(Boolean).join(".");
    if (connection) tableWriter.set(["tables", table], { allow_empty: true, source: { connection, table: relation } });
    else declareTable(tableWriter, table);
    return table;
  }

  #renderArguments({ column, arguments: testArguments }: TestDeclaration, writer: RuleWriter): SourceObject {
    const typeList = testArguments.column_type_list;
    const macroArguments = /^\{\{\s*[\w.]*type\w*\((.*)\)\s*\}\}$/s.exec(
      typeof typeList === "string" ? typeList : "",
    )?.[1];
    if (macroArguments) {
      const reason = "A macro of the project gives column_type_list. It is taken to list synonyms of its arguments.";
      writer.translation.addCaveat("all type tests", reason);
    }
    const entries = Object.entries({
      // A column's name can also be an expression, such as `a || b`.
      ...(column !== undefined && { column_name: /[(|]/.test(column) ? column : formatSqlName(column) }),
      ...testArguments,
      ...(macroArguments && { column_type_list: listLiterals(macroArguments) }),
    });
    return Object.fromEntries(entries.map(([key, value]) => [key, renderJinja(value, this.#project.variables)]));
  }

  #addTest(declaration: TestDeclaration, writer: RuleWriter): void {
    const translator = findTranslator(declaration.name);
    const rendered = Object.keys(configSchema.shape).map((key) => [
      key,
      renderJinja(declaration.config[key], this.#project.variables),
    ]);
    const config = parseElement(configSchema, Object.fromEntries(rendered));
    if (!config.enabled) throw new UntranslatableError("It is disabled in dbt.");
    const testArguments = this.#renderArguments(declaration, writer);
    // A query's `data` has only the rows within `where`, but a `ref` to the same model has them all.
    const canBeData = config.where === undefined || /relationships/.test(declaration.name);
    const test = translator(testArguments, {
      resource: this.#resource,
      writer,
      types: this.#types,
      declareTable: (reference) => this.#declareTable(writer, reference, canBeData),
    });
    const { failureOptions, countRules } = planSeverities(test, config);
    const conditions = [config.where, test.when].filter((sql) => sql !== undefined);
    for (const sql of [...conditions, test.rule?.assert])
      if (typeof sql === "string") this.#types.addExpression(sql, DATA);
    if (/[\w)]\s*\/\s*[\w(]/.test([config.where, testArguments.expression, testArguments.row_condition].join(" ")))
      writer.addCaveat("/ does not truncate integers, as it does in PostgreSQL and Redshift.");

    const columnName = parseColumnName(String(testArguments.column_name ?? ""));
    const documented = this.#resource.columns.find(({ name }) => foldName(name) === foldName(columnName ?? ""));
    const options = {
      when: conditions.length > 1 ? conditions.map((sql) => `(${sql})`).join(" AND ") : conditions[0],
      owner: readOwner(declaration.config.meta) ?? documented?.owner,
      tags: config.tags.length > 0 ? config.tags : undefined,
    };
    const shortName = (declaration.name.split(".").at(-1) as string).replace(/^expect_(?:column_|table_)?/, "");
    const names =
      typeof declaration.config.name === "string" ? [declaration.config.name] : [columnName ?? "", shortName];
    if (columnName) this.#types.link({ table: DATA, name: this.#getColumn(columnName).name });
    writer.options = { ...options, ...failureOptions };
    if (failureOptions && !(columnName && this.#tryAddChecks(writer, columnName, test)) && test.rule)
      writer.addRule(names, test.rule);
    writer.options = options;
    for (const rule of countRules) writer.addRule([...names, "count"], rule);
  }

  /** Returns false if the test must be written as a rule. */
  #tryAddChecks(writer: RuleWriter, columnName: string, { checks, columnType }: TranslatedTest): boolean {
    const column = this.#getColumn(columnName);
    if (columnType) {
      if (column.type && column.type.type !== columnType.type)
        throw new UntranslatableError(`Another test gives the column the type ${column.type.type}.`);
      if (!column.type) writer.addCheck(column.name, "type", columnType.type);
      column.type = columnType;
      return true;
    }
    const entries = Object.entries(checks ?? {}).filter(([, value]) => value !== undefined);
    if (!checks || entries.some(([kind]) => column.checks.has(kind))) return false;
    // The built-in rule for an absent column cannot take a test's severity.
    if (entries.length === 0 && writer.options.severity) return false;
    writer.addColumn(column.name);
    for (const [kind, value] of entries) {
      writer.addCheck(column.name, kind, value);
      column.checks.set(kind, writer.options);
    }
    return true;
  }

  #addColumnProperties(): void {
    const findDocumented = ({ table, name }: ColumnReference) =>
      this.#tables.get(table)?.columns.filter((column) => foldName(column.name) === foldName(name)) ?? [];
    const getDeclaredType = (column: ColumnReference): ColumnType | undefined =>
      (column.table === DATA ? this.#columns.get(foldName(column.name))?.type : undefined) ??
      findDocumented(column)
        .map(({ dataType }) => parseDataType(dataType ?? ""))
        .find(Boolean);
    for (const { table, name, type, isInferred } of this.#types.resolve(getDeclaredType)) {
      const isData = table === DATA;
      const writer = new RuleWriter(
        this.#translation,
        `column ${isData ? "" : `${table}.`}${name}`,
        isData ? [] : ["tables", table],
      );
      // A rule that reads the column reports its absence, so a column that only a rejected test read raises nothing.
      const isDeclared =
        isData &&
        this.#translation.fragments.some(({ path }) => path[1] === this.#getColumn(name).name && path[0] === "columns");
      writer.addColumn(isData ? this.#getColumn(name).name : name, {
        ...type,
        optional: isDeclared ? undefined : true,
      });
      if (isInferred) writer.addCaveat(`It has no data_type. Its tests imply the type ${type.type}.`);
    }
    for (const { name, checks, type } of this.#columns.values()) {
      const description = findDocumented({ table: DATA, name })[0]?.description;
      if (checks.size > 0 || type)
        new RuleWriter(this.#translation, `column ${name}`, []).addColumn(name, { description });
    }
  }
}
