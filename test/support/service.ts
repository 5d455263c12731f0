// Starts a real service on a free port, and validates every response against the OpenAPI document.
import { afterAll, beforeAll } from "vitest";
import { type Overrides, startService } from "../../src/app.ts";
import { readConfig } from "../../src/config.ts";
import { createLogger } from "../../src/lib/log.ts";
import { createResponseValidator } from "./contract.ts";
import { createEmptyStore } from "./store.ts";

export const ADMIN_KEY = "test-admin-key";

export function createFakeClock(start = "2026-03-02T09:00:00Z") {
  let time = new Date(start).getTime();
  return {
    now: () => new Date(time),
    set(instant: string | Date) {
      time = new Date(instant).getTime();
    },
    advance({ days = 0, hours = 0, minutes = 0, seconds = 0 }) {
      time += (((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000;
    },
  };
}

/** A plain object or array is sent as JSON, any other body as it is. */
function createTestClient(
  url: string,
  key: string | null,
  validateResponse: ReturnType<typeof createResponseValidator>,
) {
  /** Returns the response for any status. `body` is parsed if it is JSON, and is text otherwise. */
  async function request(method: string, path: string, content?: unknown, headers: Record<string, string> = {}) {
    const isJson = content?.constructor === Object || Array.isArray(content);
    const response = await fetch(url + path, {
      method,
      body: isJson ? JSON.stringify(content) : content,
      duplex: "half",
      redirect: "manual",
      headers: {
        ...(key && { authorization: `Bearer ${key}` }),
        ...(isJson && { "content-type": "application/json" }),
        ...headers,
      },
    });
    const bytes = Buffer.from(await response.arrayBuffer());
    const isJsonResponse = /[/+]json(;|$)/.test(response.headers.get("content-type") ?? "");
    const body = isJsonResponse ? JSON.parse(bytes.toString()) : bytes.toString();
    validateResponse(method, new URL(url + path).pathname, response, body);
    return { status: response.status, headers: response.headers, body, bytes };
  }

  /** Returns the response body, and throws on a status of 300 or more. */
  const createMethod =
    (method: string) => async (path: string, content?: unknown, headers?: Record<string, string>) => {
      const { status, body } = await request(method, path, content, headers);
      if (status >= 300) throw new Error(`${method} ${path} returned ${status}: ${JSON.stringify(body)}`);
      return body;
    };
  const get = createMethod("GET");

  /** Returns the items of every page. */
  async function all(path: string) {
    const items = [];
    for (let cursor = ""; cursor !== null;) {
      const page = await get(cursor ? `${path}${path.includes("?") ? "&" : "?"}cursor=${cursor}` : path);
      items.push(...page.items);
      cursor = page.nextCursor;
    }
    return items;
  }

  return {
    key,
    request,
    get,
    all,
    put: createMethod("PUT"),
    post: createMethod("POST"),
    delete: createMethod("DELETE"),
  };
}

export interface TestOptions extends Overrides {
  /** Environment variables. If `ASSAY_DATA_DIR` is set, the caller creates and removes the store. */
  env?: Record<string, string>;
}

/** Every service has the same OpenAPI document, so a worker compiles its schemas once. */
let sharedValidator: ReturnType<typeof createResponseValidator> | undefined;

export async function startTestService({ env = {}, ...overrides }: TestOptions = {}) {
  const store = env.ASSAY_DATA_DIR ? undefined : await createEmptyStore();
  const defaults = { PORT: "0", ASSAY_ADMIN_KEY: ADMIN_KEY, ASSAY_SECRET: "test-secret", ASSAY_EXAMPLES: "false" };
  const settings = { ...defaults, ...store?.env, ...env };
  const logs: string[] = [];
  const log = createLogger("debug", {
    write(line) {
      logs.push(line);
      if (line.startsWith('{"level":"error"')) process.stderr.write(line);
    },
  });
  const service = await startService(readConfig(settings), { log, ...overrides });
  sharedValidator ??= createResponseValidator(await (await fetch(`${service.url}/openapi.json`)).json());
  const validateResponse = sharedValidator;
  const admin = createTestClient(service.url, ADMIN_KEY, validateResponse);
  return {
    ...service,
    ...admin,
    /** Pass this to another `startTestService` to open the same store. */
    env: settings,
    logs,
    /** A client with this key, or with none. */
    as: (key: string | null) => createTestClient(service.url, key, validateResponse),
    /** A client with a new key of these roles and limits. */
    async withKey(request: { roles: string[]; name?: string; rulesets?: string[]; owners?: string[] }) {
      const { key } = await admin.post("/v1/keys", { name: request.roles.join(" and "), ...request });
      return createTestClient(service.url, key, validateResponse);
    },
    async close() {
      await service.close();
      await store?.remove();
    },
  };
}

export type TestService = Awaited<ReturnType<typeof startTestService>>;

/** Starts one service for a test file. The returned object is populated before the first test. */
export function useService(options: TestOptions | (() => TestOptions | Promise<TestOptions>) = {}): TestService {
  const service = {} as TestService;
  beforeAll(async () => {
    Object.assign(service, await startTestService(typeof options === "function" ? await options() : options));
  });
  afterAll(() => service.close?.());
  return service;
}
