import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import {
  type ImportFormat,
  type ImportRemark,
  importDocument,
  importFormats,
  importRules,
} from "../importers/import.ts";
import { formatCount } from "../lib/format.ts";
import { readDbtProject } from "./dbt-project.ts";
import { createUsageError } from "./errors.ts";
import { isDirectory, prefixErrorWithPath, readText, saveContent } from "./files.ts";
import { getFileStem } from "./rules-directory.ts";
import { escapeForTerminal, print } from "./text.ts";

interface Flags {
  from?: ImportFormat;
  connection?: string;
  out?: string;
  force?: true;
}

function printRemarks(title: string, remarks: ImportRemark[]): void {
  const lines = remarks.map(({ ruleset, at, reason }) =>
    escapeForTerminal(`  ${ruleset ? `${ruleset}, ` : ""}${at}: ${reason}`),
  );
  if (lines.length > 0) console.error([title, ...lines].join("\n"));
}

export async function importFile(file: string, { from: format, connection, out, force }: Flags): Promise<void> {
  if (format !== undefined && !importFormats.includes(format))
    throw createUsageError(`--from takes ${importFormats.join(", ")}.`);
  const options = { format, connection, name: getFileStem(file) };
  const imported = (await isDirectory(file))
    ? await importDocument(await readDbtProject(file), options).catch(prefixErrorWithPath(file))
    : await importRules(await readText(file), options).catch(prefixErrorWithPath(file));
  const { rulesets } = imported;
  printRemarks("Not translated, so not checked:", imported.untranslated);
  printRemarks("Translated, but it may judge otherwise than the original:", imported.caveats);
  const [first, second] = rulesets;
  if (!first) throw createUsageError(`${file} describes no table, so there is no ruleset to write.`);
  if (out === undefined) {
    if (second)
      throw createUsageError(`${file} gives ${formatCount(rulesets.length, "ruleset")}. Add --out DIRECTORY.`);
    await print(first.text);
    return;
  }
  const files = rulesets.map(({ id, text }) => ({ path: join(out, `${id}.yaml`), text }));
  const existingFile = force ? undefined : files.find(({ path }) => existsSync(path));
  if (existingFile) throw createUsageError(`${existingFile.path} exists. To replace it, add --force.`);
  await mkdir(out, { recursive: true });
  for (const { path, text } of files) {
    await saveContent(path, [text]);
    await print(`Wrote ${path}\n`);
  }
}
