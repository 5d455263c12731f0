// The `assay` command. Each subcommand's code is loaded only when it runs.
import { readFileSync } from "node:fs";
import { Command, CommanderError } from "commander";
import { packagePath } from "../lib/paths.ts";
import { addLocalCommands } from "./commands/local.ts";
import { addRemoteCommands } from "./commands/remote.ts";
import { addServiceCommands } from "./commands/service.ts";
import { describeError, exitCodes } from "./errors.ts";
import { escapeForTerminal } from "./text.ts";

function reportError(cause: string): void {
  console.error(`assay: ${escapeForTerminal(cause.trim().replace(/\s*\n\s*/g, " "))}`);
  process.exitCode = exitCodes.error;
}

// Node's own exit code for a crash is 1, which here means that the data failed.
process.on("uncaughtException", (error) => {
  reportError(describeError(error));
  process.exit();
});
// A reader such as `head` may close the pipe early. That does not change the exit code.
process.stdout.on(
  "error",
  (error: NodeJS.ErrnoException) => error.code === "EPIPE" || reportError(describeError(error)),
);

const { version, description } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
const program = new Command("assay")
  .description(`${description}.`)
  .version(version)
  .exitOverride()
  .configureOutput({ outputError: () => undefined })
  .addHelpText("after", "\nExit codes: 0 for pass or warn, 1 for fail, 2 when the command could not do its work.");
addLocalCommands(program.commandsGroup("With no server:"));
addRemoteCommands(program.commandsGroup("Against the server at ASSAY_URL, with the key in ASSAY_KEY:"));
addServiceCommands(program.commandsGroup("The service and its store:"));

let usage = "assay";
for (const parent of [program, ...program.commands]) {
  parent.hook("preSubcommand", (_parent, command) => {
    usage += ` ${command.name()}`;
  });
}

program.parseAsync().catch((error) => {
  if (!(error instanceof CommanderError)) reportError(describeError(error));
  else if (error.code === "commander.help" && error.exitCode !== 0) process.exitCode = exitCodes.error;
  else if (error.exitCode !== 0) reportError(`${error.message.replace(/^error: |\.$/g, "")}. See ${usage} --help.`);
});
