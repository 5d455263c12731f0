import type { Schemas } from "../client/index.ts";
import { type ServerFlags, withServer } from "./server.ts";
import { escapeForTerminal, formatTable, print } from "./text.ts";

interface KeyFlags extends ServerFlags {
  role: Schemas["KeyRequest"]["roles"];
  ruleset?: string[];
  owner?: string[];
  source?: string[];
}

function formatGrant(grant: NonNullable<Schemas["Key"]["sources"]>[number]): string {
  if (typeof grant === "string") return grant;
  const { connection, table: tableName, path } = grant;
  return tableName ? `${connection}.${tableName}` : [connection, path].filter(Boolean).join("/");
}

/** Only the key goes to standard output, so that a script can capture it. */
export const createKey = (name: string, flags: KeyFlags): Promise<void> =>
  withServer(flags, async (client) => {
    const body = { name, roles: flags.role, rulesets: flags.ruleset, owners: flags.owner, sources: flags.source };
    const { id, key } = await client.post("/v1/keys", { body });
    console.error(`Made the key ${id}. It is shown only this once.`);
    await print(`${key}\n`);
  });

export const listKeys = (flags: ServerFlags): Promise<void> =>
  withServer(flags, async (client) => {
    const rows = [["id", "name", "ends in", "roles", "limited to", "made", "revoked"]];
    for await (const { id, name, hint, roles, rulesets, owners, sources, createdAt, revokedAt } of client.list(
      "/v1/keys",
    )) {
      const limits = [...(rulesets ?? []), ...(owners ?? []), ...(sources ?? []).map(formatGrant)];
      rows.push([
        id,
        name,
        hint,
        roles.join(","),
        limits.join(","),
        createdAt.slice(0, 10),
        revokedAt?.slice(0, 10) ?? "",
      ]);
    }
    await print(`${formatTable(rows)}\n`);
  });

export const revokeKey = (id: string, flags: ServerFlags): Promise<void> =>
  withServer(flags, async (client) => {
    const { name } = await client.delete("/v1/keys/{id}", { params: { path: { id } } });
    await print(`Revoked the key "${escapeForTerminal(name)}".\n`);
  });
