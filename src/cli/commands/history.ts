// The commands that report on anomalies over time.
import { type Command, Option } from "commander";
import { collectCommaList, collectValues, parseCountOrAll } from "./options.ts";

const addScopeFlags = (command: Command): Command =>
  command
    .option("--ruleset <ids>", "filter by ruleset", collectCommaList)
    .option("--dataset <name>", "filter by dataset", collectValues)
    .option("--owner <ids>", "filter by owner, including descendants", collectCommaList);

export const addCellFlags = (command: Command): Command =>
  addScopeFlags(command)
    .option("--partition <value>", "filter by partition", collectValues)
    .option("--rule <id>", "filter by rule", collectValues)
    .option("--severity <severities>", "error, warning or info", collectCommaList);

const addPeriodFlags = (command: Command): Command =>
  command.option("--from <date>", "the first day, in UTC").option("--to <date>", "the last day");

export function addHistoryCommands(addCommand: (name: string, description: string) => Command): void {
  const importHistory = () => import("../history.ts");
  addPeriodFlags(addCellFlags(addCommand("events", "list what happened to anomalies, oldest first")))
    .option("--key <value>", "a value in the row's key, or column=value", collectValues)
    .option("--type <types>", "such as accepted or resolved", collectCommaList)
    .option("--actor <name>", "an actor's name or id", collectValues)
    .option("--cursor <cursor>", "start after this cursor, or after the event with this id")
    .option("--limit <count>", "how many to print, or all", parseCountOrAll, 50)
    .addOption(new Option("--json", "print every match as NDJSON").conflicts(["limit", "export"]))
    .addOption(new Option("--export <file>", "write every match to a .csv, .ndjson or .xlsx file").conflicts("limit"))
    .action(async (flags) => (await importHistory()).runEventsCommand(flags));

  addScopeFlags(addCommand("datasets", "list datasets, with their last run and their anomalies"))
    .option("--json", "print them as NDJSON")
    .action(async (flags) => (await importHistory()).runDatasetsCommand(flags));

  addPeriodFlags(addCellFlags(addCommand("figures", "count anomalies, and what opened and resolved in a period")))
    .option(
      "--by <dimensions>",
      "one or two of rule, owner, ruleset, dataset, partition and severity",
      collectCommaList,
    )
    .option("--daily", "a row for each day")
    .option("--json", "print the response as JSON")
    .action(async (flags) => (await importHistory()).runFiguresCommand(flags));
}
