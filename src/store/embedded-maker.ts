// Creates an empty store. That allocates 450 MB, which is released promptly only when this thread ends.
import { renameSync, rmSync } from "node:fs";
import { parentPort, workerData } from "node:worker_threads";
import { PGlite } from "@electric-sql/pglite";

const directory = workerData as string;

// The store is created in another directory and renamed, so that a kill cannot leave a partial one.
const stagingDirectory = `${directory}.new`;
rmSync(stagingDirectory, { recursive: true, force: true });
await (await PGlite.create(stagingDirectory)).close();
rmSync(directory, { recursive: true });
renameSync(stagingDirectory, directory);
parentPort?.postMessage("made");
