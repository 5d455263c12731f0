import { expect, test } from "vitest";
import { useService } from "../../support/service.ts";

const service = useService();

test("a key works until it is revoked, and only its hash is stored", async () => {
  const created = await service.post("/v1/keys", { name: "second admin", roles: ["admin"] });
  const client = service.as(created.key);
  expect(await client.all("/v1/keys?limit=1")).toContainEqual(expect.objectContaining({ id: created.id }));
  const stored = JSON.stringify([await service.context.store.raw("select * from api_keys"), service.logs]);
  expect(stored).not.toContain(created.key);

  const revoked = await service.delete(`/v1/keys/${created.id}`);
  expect(await service.delete(`/v1/keys/${created.id}`)).toEqual(revoked);
  const errorResponse = await client.request("GET", "/v1/keys");
  expect([errorResponse.status, errorResponse.headers.get("www-authenticate")]).toEqual([401, "Bearer"]);
});

test("pagination returns every key once, oldest first", async () => {
  for (const name of ["a", "b", "c"]) await service.withKey({ name, roles: ["read"] });
  expect((await service.all("/v1/keys?limit=2")).map(({ name }) => name).slice(-3)).toEqual(["a", "b", "c"]);
});

test.each([
  ["GET", "/v1/keys?limt=5", undefined, 'no query parameter "limt". Did you mean "limit"?'],
  ["GET", "/v1/keys?limit=1001", undefined, "limit"],
  ["GET", "/v1/keys?cursor=nonsense", undefined, "cursor"],
  ["POST", "/v1/keys", { name: "x", roles: ["boss"] }, "roles.0"],
  ["POST", "/v1/keys", { name: "x", roles: ["read"], ruleset: ["a"] }, '"ruleset"'],
  ["POST", "/v1/keys", { name: "x", roles: ["admin"], owners: ["a"] }, "cannot be limited"],
  ["POST", "/v1/keys", { name: "a\0b", roles: ["read"] }, "NUL"],
  ["POST", "/v1/keys", '{"name":"sent as text"}', "not valid. roles"],
  ["POST", "/v1/keys", '{"name":', "JSON"],
  ["POST", "/v1/keys", undefined, "name"],
])("%s %s %j is rejected with an error that names the cause", async (method, path, content, cause) => {
  const { status, body, headers } = await service.request(method, path, content);
  expect([status, body.code]).toEqual([400, "invalid_request"]);
  expect(body.detail).toContain(cause);
  expect(body.requestId).toBe(headers.get("x-request-id"));
});
