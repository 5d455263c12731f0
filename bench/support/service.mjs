// Runs the built service as a child process.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { measureProcess } from "./memory.mjs";

const MAIN = fileURLToPath(new URL("../../dist/main.js", import.meta.url));

function waitForBanner(child, onLog) {
  return new Promise((resolve, reject) => {
    let errors = "";
    const collect = (chunk) => {
      errors += chunk;
    };
    child.stderr.on("data", collect);
    child.once("close", () => reject(new Error(errors)));
    child.stdout.once("data", (banner) => {
      child.stderr.off("data", collect);
      for (const line of errors.split("\n").filter(Boolean)) onLog(line);
      createInterface(child.stderr).on("line", onLog);
      resolve(String(banner));
    });
  });
}

/**
 * Uses a new embedded store, unless `env` has `DATABASE_URL` or `ASSAY_DATA_DIR`. `launcher` is a command prefix
 * that must exec its arguments.
 */
export async function spawnService(env = {}, { launcher = [], onLog = console.error } = {}) {
  const directory = mkdtempSync(join(tmpdir(), "assay-bench-"));
  const removeDirectory = () => rmSync(directory, { recursive: true, force: true });
  const settings = {
    PORT: "0",
    ASSAY_DATA_DIR: directory,
    ASSAY_ADMIN_KEY: "bench-key",
    ASSAY_SECRET: "bench-secret",
    ASSAY_EXAMPLES: "false",
    ASSAY_LOG_LEVEL: "warn",
    ...env,
  };
  const [program, ...args] = [...launcher, process.execPath, MAIN];
  const child = spawn(program, args, { env: { PATH: process.env.PATH, ...settings } });
  const exited = once(child, "exit").finally(removeDirectory);
  const banner = await waitForBanner(child, onLog);
  const url = banner.match(/http:\S+/)[0];
  const key = settings.ASSAY_ADMIN_KEY;

  return {
    url,
    key,
    banner,
    pid: child.pid,
    exited,
    /** `body` is a plain object, text, bytes or a stream. Throws unless the call succeeds. */
    async call(method, path, body, headers = {}) {
      const isJson = body?.constructor === Object;
      const outgoing = request(url + path, {
        method,
        headers: { authorization: `Bearer ${key}`, ...(isJson && { "content-type": "application/json" }), ...headers },
      });
      if (body instanceof Readable) body.pipe(outgoing);
      else outgoing.end(isJson ? JSON.stringify(body) : body);
      const [response] = await once(outgoing, "response");
      const responseText = await text(response);
      if (response.statusCode >= 300)
        throw new Error(`${method} ${path} responded with ${response.statusCode}: ${responseText}`);
      return /json(;|$)/.test(response.headers["content-type"]) ? JSON.parse(responseText) : responseText;
    },
    /** Returns `{ result, seconds, peakMegabytes }` for `work`. Memory includes the service's child processes. */
    measure: (work) => measureProcess(child.pid, work),
    /** Returns the exit code. */
    async stop(signal = "SIGTERM") {
      child.kill(signal);
      return (await exited)[0];
    },
  };
}
