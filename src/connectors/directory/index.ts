import type { FileConnector } from "../connector.ts";
import { openDirectoryDestination, openDirectorySource } from "./directory.ts";

export const directoryConnector: FileConnector = {
  kind: "file",
  schemes: ["file"],
  openSource: openDirectorySource,
  openDestination: openDirectoryDestination,
};
