// Runs the built program as several processes, and restarts each on exit as a process manager would.
import { EventEmitter } from "node:events";
import { setTimeout } from "node:timers/promises";
import { spawnService } from "../../../bench/support/service.mjs";

const RESTART_MS = 200;

export async function waitUntil<T>(
  description: string,
  getValue: () => T | Promise<T>,
  seconds = 600,
): Promise<NonNullable<T>> {
  for (const deadline = performance.now() + seconds * 1000; performance.now() < deadline; await setTimeout(100)) {
    const value = await getValue();
    if (value) return value;
  }
  throw new Error(`Timed out after ${seconds} seconds waiting for ${description}.`);
}

/** The first of `roles` serves the API. */
export async function startTestCluster(env: Record<string, string>, roles: string[], launcher?: string[]) {
  /** Emits each log line's message, with the process that wrote it. */
  const log = new EventEmitter();
  /** Unexpected errors in the log, 500 responses, and unexpected process exits. */
  const errors: string[] = [];
  let isOpen = true;

  function supervise(role: string) {
    const member = { role, service: undefined, recentLogLines: [], kill: () => stopProcess("SIGKILL") };
    async function stopProcess(signal: string) {
      const { service } = member;
      member.service = undefined;
      await service?.stop(signal);
    }
    function onLog(line: string) {
      member.recentLogLines = [...member.recentLogLines.slice(-15), line];
      if (line.startsWith('{"level":"error"') && !line.includes('"code":"unavailable"')) errors.push(line);
      log.emit(/"msg":"(.*)"}$/.exec(line)?.[1] ?? "text", member);
    }
    async function restartUntilClosed() {
      for (; isOpen; await setTimeout(RESTART_MS)) {
        const settings = { ...env, ASSAY_ROLE: role, ASSAY_LOG_LEVEL: "debug" };
        member.service = await spawnService(settings, { launcher, onLog }).catch(({ message }) => {
          errors.push(`The ${role} process did not start: ${message}`);
        });
        if (!isOpen) return stopProcess("SIGTERM");
        await member.service?.exited;
        if (member.service)
          errors.push(`The ${role} process exited unexpectedly:\n${member.recentLogLines.join("\n")}`);
        member.service = undefined;
      }
    }
    const restartLoop = restartUntilClosed();
    return Object.assign(member, { stop: () => Promise.all([stopProcess("SIGTERM"), restartLoop]) });
  }

  const members = roles.map(supervise);
  const waitUntilReady = () => waitUntil("every process", () => members.every(({ service }) => service));
  const close = () => {
    isOpen = false;
    return Promise.all(members.map((member) => member.stop()));
  };
  await waitUntil("the first start", () => errors.length > 0 || members.every(({ service }) => service));
  if (errors.length > 0) await close().then(() => Promise.reject(new Error(errors[0])));

  /** Sends one request, and returns undefined on a connection error. */
  async function tryRequest(method: string, path: string, content?: unknown, headers: Record<string, string> = {}) {
    const { url, key } = await waitUntil("the API", () => members[0].service);
    const isJson = content?.constructor === Object;
    const result = await fetch(url + path, {
      method,
      body: isJson ? JSON.stringify(content) : content,
      duplex: "half",
      headers: { authorization: `Bearer ${key}`, ...(isJson && { "content-type": "application/json" }), ...headers },
    })
      .then(async (response) => ({ status: response.status, headers: response.headers, text: await response.text() }))
      .catch(() => undefined);
    if (result?.status === 500) errors.push(`${method} ${path} returned 500.`);
    if (result?.status === 503 && !result.headers.has("retry-after")) errors.push(`${path} gave no Retry-After.`);
    return result && { ...result, body: result.text.startsWith("{") ? JSON.parse(result.text) : result.text };
  }

  /** Retries until the status is below 500. A function `content` is called for each attempt's body. */
  async function call(method: string, path: string, content?: unknown, headers?: Record<string, string>) {
    const result = await waitUntil(`${method} ${path}`, async () => {
      const attempt = await tryRequest(method, path, typeof content === "function" ? content() : content, headers);
      return attempt?.status < 500 ? attempt : undefined;
    });
    if (result.status >= 300) throw new Error(`${method} ${path} returned ${result.status}: ${result.text}`);
    return result.body;
  }

  async function all(path: string) {
    const items = [];
    for (let cursor = ""; cursor !== null;) {
      const page = await call("GET", `${path}&limit=1000${cursor && `&cursor=${cursor}`}`);
      items.push(...page.items);
      cursor = page.nextCursor;
    }
    return items;
  }

  const waitForRunEnd = (id: string) =>
    waitUntil(`the run ${id}`, async () => {
      const run = await call("GET", `/v1/runs/${id}`);
      return run.finishedAt && run;
    });

  return { members, api: members[0], log, errors, waitUntilReady, tryRequest, call, all, waitForRunEnd, close };
}

export type TestCluster = Awaited<ReturnType<typeof startTestCluster>>;
