import { type Command, Option } from "commander";
import { collectCommaList, collectPairs, FILE_HELP, withRunFlags, withSourceFlags } from "./options.ts";

const SINGLE_INPUT_FLAGS =
  "fromTable fromQuery fromPath format charset delimiter sheet header ruleset draft json".split(" ");

const withLibraryFlags = (command: Command): Command =>
  command
    .optionsGroup("Library:")
    .option(
      "--library <directory>",
      "the directory of lookups, formats and included rulesets; by default the ruleset's",
    )
    .option("--lookup <id=file>", "override a lookup of the library", collectPairs);

export function addLocalCommands(program: Command): void {
  const check = program.command("check").description("check a file against a ruleset");
  withLibraryFlags(withRunFlags(check.argument("<ruleset>", "a YAML or JSON file")))
    .optionsGroup("Rows, as .csv, .txt (fixed-width), .ndjson, .parquet or .xlsx:")
    .option("--flagged <file>", "write every row, with its status and reasons")
    .option("--valid <file>", "write the valid rows")
    .option("--invalid <file>", "write the invalid rows")
    .option("--fix", "apply the rules' suggested corrections to these files")
    .option("--templates", "format columns with their output_template")
    .option("--include <columns>", "add any of the columns row, as_of, rules, branches and parts", collectCommaList)
    .option("--output <name=file>", "write one of the ruleset's named outputs", collectPairs)
    .option("--exact", "in CSV, do not escape text that a spreadsheet would evaluate as a formula")
    .action(async (ruleset, file, flags) => (await import("../check.ts")).runCheckCommand(ruleset, file, flags));

  const descriptions = { lint: "report errors in rulesets", test: "lint rulesets, and run their tests" } as const;
  for (const verb of ["lint", "test"] as const) {
    withLibraryFlags(program.command(verb).description(descriptions[verb]))
      .argument("<paths...>", "ruleset files or directories")
      .action(async (paths, flags) => (await import("../lint.ts"))[verb](paths, flags));
  }

  const profile = program
    .command("profile")
    .description("describe a file or table and draft its ruleset, or draft a whole database");
  withLibraryFlags(
    withSourceFlags(profile.argument("[file]", FILE_HELP))
      .option("--delimiter <text>", "the CSV field delimiter")
      .option("--sheet <name>", "the sheet to read from a workbook")
      .option("--no-header", "the first row is data")
      .option("--ruleset <file>", "supplies the input options and the sensitive columns")
      .optionsGroup("Report:")
      .option("--draft", "print the draft ruleset instead")
      .option("--json", "print the whole profile as JSON instead")
      .option("--progress", "show progress even when standard error is not a terminal")
      .optionsGroup("Every table of a database, with --connection:")
      .addOption(
        new Option("--out <directory>", "write a ruleset and a schedule for each table").conflicts(SINGLE_INPUT_FLAGS),
      )
      .option("--schema <name>", "only this schema")
      .option("--tables <names>", "only these comma-separated tables", collectCommaList)
      .option("--owner <id>", "the owner of every ruleset")
      .option("--cron <expression>", "when each ruleset runs; by default daily at 06:00")
      .option("--timezone <name>", "the time zone of --cron; by default UTC")
      .option("--force", "replace files that exist"),
  ).action(async (file, flags) => (await import("../profile.ts")).runProfileCommand(file, flags));

  program
    .command("import")
    .description("translate another tool's rules into rulesets")
    .argument("<file>", "a data contract, Table Schema, expectation suite, or dbt file or project directory")
    .option("--from <format>", "odcs, frictionless, great-expectations or dbt; by default detected from the file")
    .option("--connection <name>", "for dbt: read each table from this connection")
    .option("--out <directory>", "write each ruleset to this directory as ID.yaml, instead of printing it")
    .option("--force", "replace files that exist")
    .action(async (file, flags) => (await import("../import.ts")).importFile(file, flags));
}
