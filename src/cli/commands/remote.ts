import { Argument, type Command, Option } from "commander";
import { addCellFlags, addHistoryCommands } from "./history.ts";
import { collectCommaList, collectValues, parseCountOrAll, parseWholeNumber, withRunFlags } from "./options.ts";

function addKeyCommands(
  keys: Command,
  addRemoteCommand: (parent: Command, name: string, description: string) => Command,
) {
  const importKeys = () => import("../keys.ts");
  addRemoteCommand(keys, "create", "create a key, and print it once")
    .argument("<name>", "recorded as the actor of the key's actions")
    .requiredOption("--role <roles>", "any of submit, read, triage, author and admin", collectCommaList)
    .option("--ruleset <ids>", "limit it to these rulesets", collectCommaList)
    .option("--owner <ids>", "limit it to these owners and those below them", collectCommaList)
    .option("--source <names>", "with --ruleset: also allow these connections, tables or paths", collectCommaList)
    .action(async (name, flags) => (await importKeys()).createKey(name, flags));
  addRemoteCommand(keys, "list", "list the keys").action(async (flags) => (await importKeys()).listKeys(flags));
  addRemoteCommand(keys, "revoke", "revoke a key")
    .argument("<id>", "the key's id, from keys list")
    .action(async (id, flags) => (await importKeys()).revokeKey(id, flags));
}

const addFilterFlags = (command: Command): Command =>
  addCellFlags(command)
    .option("--key <value>", "a value in the row's key, or column=value", collectValues)
    .option("--since <date>", "first seen on or after this day");

export function addRemoteCommands(program: Command): void {
  const addRemoteCommand = (parent: Command, name: string, description: string) =>
    parent.command(name).description(description).option("--url <url>", "override ASSAY_URL");

  addRemoteCommand(program, "push", "publish a directory of rulesets, lookups, formats, owners and schedules")
    .argument("<directory>")
    .option("--dry-run", "print what would change, as a diff")
    .action(async (directory, flags) => (await import("../push/push.ts")).runPushCommand(directory, flags));

  const run = addRemoteCommand(program, "run", "start a run of a published ruleset")
    .argument("<ruleset>", "the ruleset's id")
    .option("--wait", "wait for the verdict, and report as check does")
    .option("--dataset <name>", "the dataset that the rows belong to")
    .addOption(
      new Option("--coverage <coverage>", "whether the rows are the whole dataset").choices(["full", "partial"]),
    )
    .option("--part <file>", "a further part of the same dataset; repeat it for each", collectValues)
    .option("--deleted-keys <file>", 'the keys of deleted rows, as JSON such as [{"id": 7}]')
    .option("--ruleset-version <number>", "use this version instead of the active one", parseWholeNumber)
    .option("--no-track", "store the run, but open no anomaly")
    .addOption(new Option("--dry-run", "store nothing").implies({ wait: true }))
    .option("--idempotency-key <key>", "a retry with the same key returns the same run");
  withRunFlags(run).action(async (ruleset, file, flags) => (await import("../run.ts")).run(ruleset, file, flags));

  addFilterFlags(addRemoteCommand(program, "anomalies", "list anomalies, newest first"))
    .option(
      "--status <statuses>",
      "by default open,acknowledged,snoozed; or accepted, resolved or all",
      collectCommaList,
    )
    .option("--ids", "add the id and revision of each, for triage")
    .option("--limit <count>", "how many to print, or all", parseCountOrAll, 50)
    .addOption(new Option("--json", "print every match as NDJSON").conflicts(["limit", "export"]))
    .addOption(new Option("--export <file>", "write every match to a .csv, .ndjson or .xlsx file").conflicts("limit"))
    .action(async (flags) => (await import("../anomalies.ts")).runAnomaliesCommand(flags));

  const actions = ["acknowledge", "snooze", "accept", "assign", "comment", "undo"];
  addFilterFlags(addRemoteCommand(program, "triage", "triage one anomaly, or all that match a filter"))
    .addArgument(new Argument("<action>").choices(actions))
    .argument("[id]", "the anomaly's id, from anomalies --ids")
    .option("--status <statuses>", "filter by status", collectCommaList)
    .option("--note <text>", "saved with the action")
    .option("--until <time>", "when a snooze ends")
    .option("--to <owner>", "the owner to assign to")
    .option("--expected-revision <number>", "fail if the anomaly has another revision", parseWholeNumber)
    .option("--unchanged-since <time>", "skip anomalies that opened or changed later")
    .action(async (action, id, flags) => (await import("../triage.ts")).triageAnomalies(action, id, flags));

  addRemoteCommand(program, "recheck", "check an anomaly's rows in their source again")
    .argument("<id>", "the anomaly's id, from anomalies --ids")
    .action(async (id, flags) => (await import("../triage.ts")).runRecheckCommand(id, flags));

  addHistoryCommands((name, description) => addRemoteCommand(program, name, description));
  addKeyCommands(program.command("keys").description("create, list and revoke keys"), addRemoteCommand);
}
