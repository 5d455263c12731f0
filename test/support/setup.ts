// Runs before each test file. Other modules are loaded only once in a worker, so hooks at their top would run once.
import { mkdirSync, rmSync } from "node:fs";
import { afterAll } from "vitest";
import { testDirectory } from "./temporary-directory.ts";

// A test file that fails to load runs no hook, and so leaves the directory behind.
mkdirSync(testDirectory, { recursive: true });
afterAll(() => rmSync(testDirectory, { recursive: true, force: true }));
