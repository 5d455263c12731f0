import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { packagePath } from "../../src/lib/paths.ts";

export const MAIN = packagePath("dist/assay.cjs");

export async function waitForExit(child) {
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { code, stdout, stderr };
}

/** Creates a temporary directory with `files` for one test, and a runner for the built command. */
export function createWorkDirectory(files = {}, settings = {}) {
  const path = mkdtempSync(join(tmpdir(), "assay-cli-"));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  const write = (newFiles) => {
    for (const [name, content] of Object.entries(newFiles)) {
      mkdirSync(dirname(join(path, name)), { recursive: true });
      writeFileSync(join(path, name), content);
    }
  };
  write({ ".tmp/.keep": "", ...files });
  const start = (line, env = {}) =>
    spawn(process.execPath, [MAIN, ...line.split(" ")], {
      cwd: path,
      env: { PATH: process.env.PATH, TMPDIR: join(path, ".tmp"), ...settings, ...env },
    });
  return {
    path,
    write,
    start,
    read: (name, encoding = "utf8") => readFileSync(join(path, name), encoding),
    assay(line, { input = "", env = {} } = {}) {
      const child = start(line, env);
      child.stdin.on("error", () => undefined).end(input);
      return waitForExit(child);
    },
  };
}

/** Returns the expected result of a command that fails with `cause`. */
export const createFailureResult = (cause: string) => ({ code: 2, stdout: "", stderr: `assay: ${cause}\n` });
