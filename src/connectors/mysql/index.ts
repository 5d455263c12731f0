import type { DatabaseConnector } from "../connector.ts";

export const mysqlConnector: DatabaseConnector = {
  kind: "database",
  schemes: ["mysql", "mariadb"],
  getServerId: ({ hostname, port }) => `mysql://${hostname}:${port || 3306}`,
  openCatalog: async (url, signal) => (await import("./catalog.ts")).createMysqlCatalog(url, signal),
  openSnapshot: async (url, context) => new (await import("./snapshot.ts")).MysqlSnapshot(url, context),
};
