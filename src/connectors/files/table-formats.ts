// A table format keeps superseded data files in its directory, and only its log says which files are current.
import { AssayError } from "../../lib/errors.ts";

/** Each format's log, relative to the table's directory, and the pattern of a file's name in it. */
const TABLE_FORMATS = [
  { name: "Delta Lake", logDirectory: "_delta_log/", logFile: /\.(json|parquet)$/ },
  { name: "Apache Iceberg", logDirectory: "metadata/", logFile: /\.metadata\.json(\.gz)?$/ },
  { name: "Apache Hudi", logDirectory: ".hoodie/", logFile: /^hoodie\.properties$/ },
];

function listAncestors(path: string): string[] {
  return ["", ...[...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1))];
}

/** `listings` holds the directories that are listed already. Those above the source's path are probed. */
export async function rejectTableFormats(
  paths: string[],
  listings: Map<string, string[]>,
  list: (directory: string) => Promise<string[]>,
): Promise<void> {
  const listIfPermitted = (directory: string) =>
    list(directory).catch((error) => {
      if (error instanceof AssayError && ["source_refused", "forbidden"].includes(error.code)) return [];
      throw error;
    });
  for (const directory of new Set(paths.filter((path) => /\.parquet$/i.test(path)).flatMap(listAncestors))) {
    for (const { name, logDirectory, logFile } of TABLE_FORMATS) {
      if (listings.get(directory)?.includes(logDirectory) === false) continue;
      if (!(await listIfPermitted(directory + logDirectory)).some((file) => logFile.test(file))) continue;
      throw new AssayError(
        "source_refused",
        `The directory "${directory || "./"}" is a table in ${name} format, whose files include removed rows. Read it through a Trino connection.`,
      );
    }
  }
}
