// Runs the Slack emulator behind a proxy that records calls, validates payloads and injects failures.
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { createEmulator } from "emulate";
import { parse } from "yaml";
import { findFreePort } from "../../../bench/support/postgres.mjs";
import { findBlockKitErrors } from "./block-kit.ts";

const TOKEN = "xoxb-test";
const SIGNING_SECRET = "test-signing-secret";

/** The service's token has only the manifest's scopes. Tests inspect the emulator with a separate token. */
const SCOPES = parse(readFileSync("docs/slack-manifest.yaml", "utf8")).oauth_config.scopes.bot;
const INSPECTOR = {
  token: "xoxb-onlooker",
  scopes: ["users:read", "channels:manage", "channels:history", "im:history"],
};

export async function listenOnLoopback(server): Promise<string> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

export function createSignatureHeaders(body: string, time: Date, secret = SIGNING_SECRET) {
  const timestamp = String(Math.floor(time.getTime() / 1000));
  return {
    "content-type": body.startsWith("{") ? "application/json" : "application/x-www-form-urlencoded",
    "x-slack-request-timestamp": timestamp,
    "x-slack-signature": `v0=${createHmac("sha256", secret).update(`v0:${timestamp}:${body}`).digest("hex")}`,
  };
}

function parseArguments(body: Buffer) {
  if (body[0] === "{".charCodeAt(0)) return JSON.parse(body.toString());
  const form = [...new URLSearchParams(body.toString())];
  return Object.fromEntries(
    form.map(([name, text]) => [name, /^(blocks|view|files)$/.test(name) ? JSON.parse(text) : text]),
  );
}

async function parseUploadedFile(body: Buffer, type: string): Promise<Buffer> {
  const [file] = (await new Response(body, { headers: { "content-type": type } }).formData()).values();
  return Buffer.from(await file.arrayBuffer());
}

type MockResponse = { status?: number; headers?: Record<string, string>; body?: object };

export async function startSlack() {
  const calls = [];
  const errors: string[] = [];
  const uploads: Buffer[] = [];
  /** Response overrides by method, or `*` for all. Returning undefined forwards the call to the emulator. */
  const overrides = new Map<string, (args) => MockResponse | undefined | Promise<MockResponse | undefined>>();

  const proxy = createServer(async (request, response) => {
    const body = await buffer(request);
    const method = request.url.split("/").at(-1);
    const isUpload = !/^\/(api|respond)\b/.test(request.url);
    const args = isUpload ? {} : parseArguments(body);
    if (args.text || args.view) errors.push(...findBlockKitErrors(args));
    let result = await (overrides.get(method) ?? overrides.get("*"))?.(args);
    if (method === "respond") result ??= { body: { ok: true } };
    if (!result) {
      const { authorization = "", "content-type": type = "" } = request.headers;
      const emulatorResponse = await fetch(emulatorUrl + request.url, {
        method: "POST",
        body,
        headers: { authorization, "content-type": type },
      });
      result = { status: emulatorResponse.status, body: isUpload ? {} : await emulatorResponse.json() };
      if (isUpload) uploads.push(await parseUploadedFile(body, type));
    }
    calls.push({ method, ...args, response: result.body });
    response.writeHead(result.status ?? 200, { "content-type": "application/json", ...result.headers });
    response.end(JSON.stringify(result.body ?? {}));
  });
  const url = await listenOnLoopback(proxy);
  const port = await findFreePort();
  const emulatorUrl = `http://127.0.0.1:${port}`;
  const tokens = [{ token: TOKEN, scopes: SCOPES }, INSPECTOR];
  const seed = { slack: { users: [{ name: "ana" }, { name: "ben" }], tokens, strict_scopes: true } };
  const emulator = await createEmulator({ service: "slack", port, baseUrl: url, seed });

  async function api(method: string, args: object = {}) {
    const headers = { authorization: `Bearer ${INSPECTOR.token}`, "content-type": "application/json" };
    const response = await fetch(`${emulatorUrl}/api/${method}`, {
      method: "POST",
      headers,
      body: JSON.stringify(args),
    });
    const result = await response.json();
    if (!result.ok) throw new Error(`${method}: ${result.error}`);
    return result;
  }
  const { members } = await api("users.list");
  const [ana, ben] = ["ana", "ben"].map((name) => ({
    id: members.find((member) => member.name === name).id,
    username: name,
  }));

  return {
    ...{ url, proxy, calls, errors, uploads, overrides, api, ana, ben },
    env: { SLACK_BOT_TOKEN: TOKEN, SLACK_SIGNING_SECRET: SIGNING_SECRET, SLACK_API_URL: `${url}/api/` },
    getCalls: (method: string) => calls.filter((call) => call.method === method),
    createChannel: async (name: string): Promise<string> => (await api("conversations.create", { name })).channel.id,
    /** Returns the channel's digests in their current state, oldest first. */
    async listDigests(channel: string) {
      const { messages } = await api("conversations.history", { channel });
      return messages
        .filter(({ blocks }) => blocks)
        .map((message) => ({ ...message, channel }))
        .sort((a, b) => a.ts.localeCompare(b.ts));
    },
    async close() {
      proxy.closeAllConnections();
      proxy.close();
      await emulator.close();
    },
  };
}

/** Returns all the text of a message or view. */
export const getMessageText = ({ blocks }): string =>
  blocks
    .flatMap((block) => [block.text ?? [], block.elements ?? []].flat().map(({ text }) => text.text ?? text))
    .join("\n");

/** Finds the first button with `label`, at or after the first block that contains `after`. */
export function findButton({ blocks }, label: string, after = "") {
  // Button values hold random ids, in which a short search text can occur by chance.
  const omitIds = (name, value) => (name === "value" || name === "block_id" ? undefined : value);
  const start = blocks.findIndex((block) => JSON.stringify(block, omitIds).includes(after));
  const button = blocks
    .slice(start)
    .flatMap((block) => block.elements ?? block.accessory ?? [])
    .find(({ text }) => text.text === label);
  if (start < 0 || !button)
    throw new Error(`There is no button "${label}" after "${after}" in:\n${getMessageText({ blocks })}`);
  return button;
}
