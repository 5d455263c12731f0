import type { FileConnector } from "../connector.ts";

export const httpsConnector: FileConnector = {
  kind: "file",
  schemes: ["https"],
  openSource: async (url) => (await import("./source.ts")).openHttpsSource(url),
};
