// Exposes every route as a typed call that returns the response body, or throws an `AssayError`.
import createClient, { type FetchResponse, type MaybeOptionalInit, type Middleware } from "openapi-fetch";
import { AssayError } from "../lib/errors.ts";
import { DEFAULT_RETRY_COUNT, parseRetryAfter, withRetries } from "./retry.ts";
import type { components, paths } from "./schema.ts";

export interface Connection {
  /** Such as `http://127.0.0.1:3000`. */
  url: string;
  key: string;
  /** How often a request is repeated after a transient failure, if that is safe. The default is 5. */
  retries?: number | undefined;
}

type Method = "get" | "put" | "post" | "delete";
type PathWith<Verb extends Method> = {
  [Path in keyof paths]: Verb extends keyof paths[Path] ? Path : never;
}[keyof paths];
type Operation<Path extends keyof paths, Verb extends Method> = (paths[Path] & Record<Method, unknown>)[Verb] & object;
type RequestOptions<Path extends keyof paths, Verb extends Method> = MaybeOptionalInit<
  Record<Verb, Operation<Path, Verb>>,
  Verb
>;
type Arguments<Init> = undefined extends Init ? [init?: Init] : [init: Init];
type ResponseBody<Path extends keyof paths, Verb extends Method> = NonNullable<
  FetchResponse<Operation<Path, Verb>, object, `${string}/${string}`>["data"]
>;

export type Call<Verb extends Method> = <Path extends PathWith<Verb>>(
  path: Path,
  ...init: Arguments<RequestOptions<Path, Verb>>
) => Promise<ResponseBody<Path, Verb>>;

type PageItem<Path extends keyof paths> =
  ResponseBody<Path, "get"> extends { items: (infer Item)[]; nextCursor: string | null } ? Item : never;
type ListPath = { [Path in PathWith<"get">]: [PageItem<Path>] extends [never] ? never : Path }[PathWith<"get">];

export interface Calls {
  get: Call<"get">;
  put: Call<"put">;
  post: Call<"post">;
  delete: Call<"delete">;
  /** Yields the items of every page. */
  list<Path extends ListPath>(
    path: Path,
    ...init: Arguments<RequestOptions<Path, "get">>
  ): AsyncGenerator<PageItem<Path>>;
  /** Streams the response of a route that returns a file or server-sent events. */
  download<Path extends PathWith<"get">>(
    path: Path,
    ...init: Arguments<RequestOptions<Path, "get">>
  ): Promise<ReadableStream<Uint8Array>>;
}

const PAGE_SIZE = 1000;

/** Writes bigints and non-finite numbers as strings. `JSON.stringify` would throw, or write null. */
const replaceNonJsonNumbers = (_name: string, value: unknown) =>
  typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value)) ? String(value) : value;

export const serializeJson = (value: unknown): string => JSON.stringify(value, replaceNonJsonNumbers);

const serializeBody = (body: unknown) =>
  typeof body === "string" || body instanceof Blob || body instanceof FormData ? body : serializeJson(body);

function createErrorMiddleware(url: string): Middleware {
  const createUnexpectedResponseError = (response: Response) => {
    const { status } = response;
    const code = status === 429 ? "rate_limited" : status >= 500 ? "unavailable" : "not_found";
    return new AssayError(code, `${url} responded with ${status}, but not as Assay does.`, parseRetryAfter(response));
  };
  return {
    async onResponse({ response, options }) {
      const type = response.headers.get("content-type") ?? "";
      if (type.startsWith("application/problem+json")) {
        const { code, detail, ...details } = (await response.json()) as components["schemas"]["Problem"];
        throw new AssayError(code, detail, { ...details, ...parseRetryAfter(response) });
      }
      // Rejects a proxy's sign-in page, which could otherwise be mistaken for an export or an empty list.
      const isExpected =
        options.parseAs === "json"
          ? type.includes("json") || response.status === 204
          : type !== "" && !type.includes("html");
      if (!response.ok || !isExpected) throw createUnexpectedResponseError(response);
    },
    onError({ error, request }) {
      if (request.signal.aborted) return undefined;
      const { code, message } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
      return new AssayError("unavailable", `Cannot reach ${url} (${code ?? message}).`);
    },
  };
}

interface CallOptions {
  params?: { header?: { "idempotency-key"?: string } };
  signal?: AbortSignal;
}

/** Creating an upload twice leaves an empty one to expire, and running one twice returns the same run. */
const isIdempotentCall = (method: Method, path: string, { params }: CallOptions): boolean =>
  method === "get" || method === "put" || path.startsWith("/v1/uploads") || !!params?.header?.["idempotency-key"];

export function createCalls({ url, key, retries: retryCount = DEFAULT_RETRY_COUNT }: Connection): Calls {
  const http = createClient<Record<string, Record<Method, object>>>({
    baseUrl: url,
    headers: { authorization: `Bearer ${key}` },
    bodySerializer: serializeBody,
    // To be able to follow a redirect, fetch would buffer the whole upload in memory.
    redirect: "error",
  });
  http.use(createErrorMiddleware(url));
  const call = (method: Method) => async (path: string, init?: object) => {
    const options: CallOptions = init ?? {};
    const retryOptions = { retryCount, isIdempotent: isIdempotentCall(method, path, options), signal: options.signal };
    return (await withRetries(() => http.request(method, path as never, init as never), retryOptions)).data as unknown;
  };
  const get = call("get");

  async function* list(path: string, init: { params?: { query?: object } } = {}) {
    let cursor: string | undefined;
    do {
      const query = { limit: PAGE_SIZE, ...init.params?.query, ...(cursor && { cursor }) };
      const page = await get(path, { ...init, params: { ...init.params, query } });
      const { items, nextCursor } = page as { items: unknown[]; nextCursor: string | null };
      yield* items;
      cursor = nextCursor ?? undefined;
    } while (cursor);
  }

  const download = (path: string, init?: object) => get(path, { ...init, parseAs: "stream" });
  return { get, put: call("put"), post: call("post"), delete: call("delete"), list, download } as Calls;
}
