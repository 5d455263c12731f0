// The shared in-process DuckDB instance, which parses expressions and checks small inputs. Opening one takes 35 ms.
import { type DuckDBConnection, DuckDBInstance } from "@duckdb/node-api";

export const NO_EXTENSIONS = {
  autoinstall_known_extensions: "false",
  autoload_known_extensions: "false",
  allow_community_extensions: "false",
};

let instance: Promise<DuckDBInstance> | undefined;

/** The instance uses one thread for each query and has no file access. */
export async function connectSharedDuckDb(): Promise<DuckDBConnection> {
  instance ??= DuckDBInstance.create(":memory:", {
    ...NO_EXTENSIONS,
    threads: "1",
    memory_limit: "512MiB",
    temp_directory: "",
    enable_external_access: "false",
  });
  return (await instance).connect();
}
