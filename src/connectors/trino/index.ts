import type { DatabaseConnector } from "../connector.ts";

export const trinoConnector: DatabaseConnector = {
  kind: "database",
  schemes: ["trino"],
  getServerId: ({ hostname, port }) => `trino://${hostname}:${port || 8080}`,
  openCatalog: async (url, signal) => (await import("./catalog.ts")).createTrinoCatalog(url, signal),
  async openSnapshot(_url, context) {
    const { readTrino } = await import("./read.ts");
    // Each table is read by its own query, outside any transaction, so there is nothing to close.
    return { readTable: (input, spec, params) => readTrino(input, spec, params, context), close: async () => {} };
  },
};
