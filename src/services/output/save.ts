// Saves a run's named outputs on their connections.
import { join, posix } from "node:path";
import type { Connections } from "../../connectors/connections.ts";
import { checkDestination, saveFile, saveTable } from "../../connectors/save.ts";
import { AssayError } from "../../lib/errors.ts";
import { interpolateParameters } from "../../model/source-parameters.ts";
import type { Destination, ParameterValues } from "../../model/table.ts";
import { saveOutput } from "../../output/write.ts";
import type { RunRow } from "../../store/runs.ts";
import type { RunOutput } from "../../store/schema/runs.ts";
import type { Context } from "../context.ts";
import type { SavedOutput } from "./authorize.ts";
import { openOutputWithLimit } from "./open.ts";
import { authorizeOverwrite } from "./overwrite.ts";

export interface Delivery {
  run: RunRow;
  params: ParameterValues;
  /** Holds the run's flagged rows. */
  directory: string;
  signal: AbortSignal | undefined;
}

/** The table's or file's own name, else the dataset's, in characters that are safe in any name. */
export function getInputName(
  {
    options: { source, fileName },
    dataset,
  }: { options: Pick<RunRow["options"], "source" | "fileName">; dataset: string },
  params: ParameterValues,
): string {
  const table = source?.table && interpolateParameters(source.table, params).split(".").at(-1);
  const path = source?.path === undefined ? fileName : interpolateParameters(source.path, params);
  const file = path?.match(/(?:^|[/\\])([^/\\*?]+?)(?:\.\w+)?(?:\.gz)?$/)?.[1];
  const sanitizeName = (name: string | undefined) =>
    name
      ?.normalize()
      .replace(/[^\p{L}\p{M}\d_-]+/gu, "_")
      .replace(/^_|_$/g, "");
  return sanitizeName(table || file) || sanitizeName(dataset) || "default";
}

/** Two connections can lead to one directory or bucket. */
function buildFileUrl(connections: Connections, connection: string, path: string): string {
  const { protocol, host, pathname } = new URL(connections[connection] as string);
  return protocol + posix.join(host, pathname, path.split("/").map(encodeURIComponent).join("/"));
}

function resolveDestination(
  { name, save }: SavedOutput,
  { run, params }: Delivery,
  connections: Connections,
): Destination {
  const variables = { ...params, input: getInputName(run, params), run: run.id };
  const { connection, table } = save;
  if (table !== undefined) return { connection, table: interpolateParameters(table, variables) };
  const path = interpolateParameters(save.path ?? "", variables);
  const { source } = run.options;
  const input =
    source?.path && buildFileUrl(connections, source.connection, interpolateParameters(source.path, params));
  if (input === buildFileUrl(connections, connection, path))
    throw new AssayError("unwritable_output", `The output ${name} would replace the input, ${path}.`);
  return { connection, path };
}

/** All are written here first, so that one that cannot be written keeps the others from being saved without it. */
export async function saveOutputs(context: Context, outputs: SavedOutput[], delivery: Delivery) {
  const { connections } = context.config;
  const { directory, signal } = delivery;
  const written = [];
  const saved: RunOutput["saved"] = [];
  const explainFailure =
    (name: string) =>
    (thrown: unknown): never => {
      if (!(thrown instanceof AssayError)) throw thrown;
      const before = saved.length > 0 ? ` Saved before it: ${saved.map((output) => output.name).join(", ")}.` : "";
      throw new AssayError(thrown.code, `The output ${name} was not saved. ${thrown.message}${before}`);
    };
  for (const [index, named] of outputs.entries()) {
    const destination = resolveDestination(named, delivery, connections);
    checkDestination(destination, connections);
    const output = await openOutputWithLimit(context, delivery, { name: named.name }, destination.table !== undefined);
    const localPath = join(directory, `saved-${index}`);
    await saveOutput(output, localPath, signal);
    const { connection, table, path = "" } = destination;
    let save = () =>
      saveTable(
        { connection, table: table ?? "" },
        connections,
        { columns: output.columns, csvPath: localPath },
        signal,
      );
    if (table === undefined) {
      const options = await authorizeOverwrite(context, { connection, path }, localPath, signal).catch(
        explainFailure(named.name),
      );
      save = () => saveFile({ connection, path }, connections, localPath, options);
    }
    written.push({ name: named.name, destination, save });
  }
  for (const { name, destination, save } of written) {
    await save().catch(explainFailure(name));
    saved.push({ name, ...destination });
  }
  return saved;
}
