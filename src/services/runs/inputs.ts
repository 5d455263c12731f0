import { type Connections, resolveReference } from "../../connectors/connections.ts";
import { AssayError } from "../../lib/errors.ts";
import { didYouMean } from "../../lib/nearest-match.ts";
import type { Outline } from "../../model/outline.ts";
import type { Inputs, RunRequest, SubmittedInput } from "../../model/run-request.ts";
import type { Input, SourceReference } from "../../model/table.ts";

const toSourceInput = (reference: SourceReference | null): SubmittedInput | undefined =>
  reference ? { kind: "source", reference } : undefined;

export function resolveSent(sent: SubmittedInput, connections: Connections): Input {
  if (sent.kind !== "source") return sent;
  return resolveReference(sent.reference, connections, { format: sent.format, charset: sent.charset });
}

function assertKnownNames(kind: string, values: object, known: string[]): void {
  const name = Object.keys(values).find((candidate) => !known.includes(candidate));
  if (name === undefined) return;
  const hint = didYouMean(name, known) || (known.length > 0 ? ` It has ${known.join(", ")}.` : "");
  const code = kind === "parameter" ? "invalid_parameter" : "invalid_request";
  throw new AssayError(code, `The ruleset has no ${kind} "${name}".${hint}`);
}

/** Uses the inputs that were sent, else those that the ruleset names. It rejects unknown and missing ones. */
export function resolveRunInputs(request: RunRequest, outline: Outline, connections: Connections): Inputs {
  const { tables: sentTables = {}, params = {} } = request;
  const declared = outline.tables.filter(({ nested }) => !nested);
  assertKnownNames(
    "table",
    sentTables,
    declared.map(({ name }) => name),
  );
  assertKnownNames("parameter", params, outline.params);

  const data = request.data ?? toSourceInput(outline.source);
  if (!data)
    throw new AssayError("invalid_request", 'Send "rows" or a "source": the ruleset names no source of its own.');
  const tables: Record<string, Input> = {};
  for (const { name, source, lookup } of declared) {
    const sent = Object.hasOwn(sentTables, name) ? sentTables[name] : toSourceInput(source);
    if (sent) tables[name] = resolveSent(sent, connections);
    else if (!lookup) {
      const remedy = `Send it as the part "${name}" of a multipart body, or in JSON under "tables".`;
      throw new AssayError("invalid_request", `The ruleset needs the table "${name}". ${remedy}`);
    }
  }
  return { data: resolveSent(data, connections), tables };
}
