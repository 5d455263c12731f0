import type { Command } from "commander";
import { importWithCompileCache } from "../../lib/compile-cache.ts";

const importService = () => importWithCompileCache(() => import("../service.ts"));

export function addServiceCommands(program: Command): void {
  const addListeningCommand = (name: string, description: string) =>
    program
      .command(name)
      .description(description)
      .option("--port <port>", "override PORT")
      .option("--host <host>", "override HOST");
  addListeningCommand("serve", "run the service").action(async (flags) => (await importService()).runService(flags));
  addListeningCommand("worker", "run only jobs, schedules and deliveries").action(async (flags) =>
    (await importService()).runService(flags, "worker"),
  );
  program
    .command("backup")
    .description("write the store and its secret to a file")
    .argument("<file>")
    .action(async (file) => (await importService()).runBackupCommand(file));
  program
    .command("restore")
    .description("restore a backup into an empty store")
    .argument("<file>")
    .action(async (file) => (await importService()).runRestoreCommand(file));
  program
    .command("move-to-postgres")
    .description("copy the embedded store to the empty database at DATABASE_URL")
    .action(async () => (await importService()).runMoveCommand());
}
