// Merges the files of a dbt project into one document for the importer.
import { existsSync } from "node:fs";
import { glob, open } from "node:fs/promises";
import { basename, join, sep } from "node:path";
import { RESOURCE_SECTIONS } from "../importers/dbt/properties.ts";
import { toMappings } from "../importers/dbt/resources.ts";
import { parseSourceDocument, type SourceObject } from "../importers/source-document.ts";
import { prefixErrorWithPath, readText } from "./files.ts";

const readDocument = (path: string): Promise<SourceObject> =>
  readText(path).then((text) => Promise.try(parseSourceDocument, text).catch(prefixErrorWithPath(path)));

async function readSeedHeader(path: string): Promise<string[]> {
  await using file = await open(path);
  for await (const line of file.readLines()) {
    const cells = line.replace(/^\uFEFF/, "").match(/"(?:[^"]|"")*"|[^,]+/g) ?? [];
    return cells.map((cell) => cell.replace(/^"(.*)"$/, "$1").replaceAll('""', '"'));
  }
  return [];
}

/** A directory with no dbt_project.yml, such as a project's `models`, is searched whole. */
export async function readDbtProject(directory: string): Promise<SourceObject> {
  const projectPath = join(directory, "dbt_project.yml");
  const project = existsSync(projectPath) ? await readDocument(projectPath) : undefined;
  const listFiles = async (kind: string, extensions: string) => {
    const roots = project ? [project[`${kind}-paths`] ?? `${kind}s`].flat().map(String) : kind === "model" ? ["."] : [];
    const files = await Array.fromAsync(roots, async (root) => {
      const names = await Array.fromAsync(glob(`**/*.${extensions}`, { cwd: join(directory, root) }));
      return names
        .sort()
        .map((name) => ({ path: join(directory, root, name), directories: name.split(sep).slice(0, -1) }));
    });
    return files.flat();
  };

  const seedFiles = await listFiles("seed", "csv");
  const sections = new Map(RESOURCE_SECTIONS.map((section) => [section, [] as SourceObject[]]));
  const propertiesFiles = await Array.fromAsync(["model", "seed", "snapshot"], (kind) => listFiles(kind, "{yml,yaml}"));
  for (const { path, directories } of new Map(propertiesFiles.flat().map((file) => [file.path, file])).values()) {
    const document = await readDocument(path);
    for (const [section, entries] of sections) {
      for (const entry of toMappings(document[section])) {
        const seed = section === "seeds" && seedFiles.find((file) => basename(file.path, ".csv") === entry.name);
        const seedProperties = seed && { directories: seed.directories, header: await readSeedHeader(seed.path) };
        entries.push({ ...entry, directories, ...seedProperties });
      }
    }
  }
  const singularTests = (await listFiles("test", "sql")).filter(({ directories }) => directories[0] !== "generic");
  return { ...Object.fromEntries(sections), project, singular_tests: singularTests.map(({ path }) => basename(path)) };
}
