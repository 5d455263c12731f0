import { z } from "@hono/zod-openapi";
import { listConnectionTables } from "../../services/connections.ts";
import { type Api, defineJsonResponse, defineRoute } from "../route.ts";

const columnNames = z.array(z.string());
const tableSchema = z
  .object({
    table: z.string().describe("The qualified name, as a source's `table` takes it."),
    schema: z.string(),
    name: z.string(),
    isView: z.boolean(),
    columns: z.array(z.object({ name: z.string(), type: z.string() })),
    primaryKey: columnNames.nullable(),
    uniqueKeys: z.array(columnNames),
    foreignKeys: z.array(z.object({ columns: columnNames, parent: z.string(), parentColumns: columnNames })),
  })
  .openapi("CatalogTable");

export function registerConnectionRoutes(api: Api): void {
  api.openapi(
    defineRoute("author", {
      method: "get",
      path: "/v1/connections/{id}/tables",
      operationId: "listConnectionTables",
      tags: ["Library"],
      summary: "List the tables and views of a database, with their declared keys",
      description: "A key that is limited to rulesets needs the whole connection in its `sources`.",
      request: {
        params: z.object({ id: z.string().describe("The connection's name.") }),
        query: z.object({
          schema: z.string().min(1).max(200).optional().describe("By default, all that its URL covers."),
        }),
      },
      responses: { 200: defineJsonResponse("Every table, by name.", z.object({ items: z.array(tableSchema) })) },
    }),
    async (c) => {
      const options = { ...c.req.valid("query"), signal: c.req.raw.signal };
      const items = await listConnectionTables(c.var.context, c.var.principal, c.req.valid("param").id, options);
      return c.json({ items }, 200);
    },
  );
}
