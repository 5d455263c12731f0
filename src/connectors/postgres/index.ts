import type { DatabaseConnector } from "../connector.ts";

export const postgresConnector: DatabaseConnector = {
  kind: "database",
  schemes: ["postgres", "postgresql"],
  defaultSchema: "public",
  getServerId: ({ hostname, port, pathname }) => `postgres://${hostname}:${port || 5432}${pathname}`,
  openCatalog: async (url, signal) => (await import("./catalog.ts")).createPostgresCatalog(url, signal),
  openSnapshot: async (url, context) => new (await import("./snapshot.ts")).PostgresSnapshot(url, context),
  saveTable: async (...args) => (await import("./save.ts")).replaceTable(...args),
};
