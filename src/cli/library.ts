// A library that reads files instead of the store.

import { inspectLookup, wrapScalarList } from "../formats/lookup-text.ts";
import { packagePath } from "../lib/paths.ts";
import type { Library } from "../model/outline.ts";
import type { Input } from "../model/table.ts";
import type { Pairs } from "./commands/options.ts";
import { prefixErrorWithPath, readText } from "./files.ts";
import { type Entry, type EntryKind, rejectDuplicateEntries, scanRulesDirectory } from "./rules-directory.ts";

export interface LibraryFlags {
  library?: string;
  lookup?: Pairs;
}

/** An entry whose text comes from `read`, if that is set, instead of `path`. */
export type Document = Entry & { read?: () => Promise<string> };

type Layer = () => Document[] | Promise<Document[]>;

function memoizeLayer(layer: Layer): Layer {
  let documents: ReturnType<Layer> | undefined;
  return () => (documents ??= layer());
}

/** If two layers have a document with the same id, the earlier layer wins. Layers are listed lazily. */
export class FileLibrary implements Library {
  readonly #layers: Layer[];
  readonly #lookups = new Map<string, { input: Input; columns: string[] | undefined }>();

  constructor(...layers: Layer[]) {
    this.#layers = layers.map(memoizeLayer);
  }

  async #read(kind: EntryKind, id: string): Promise<{ path: string; text: string } | undefined> {
    for (const layer of this.#layers) {
      const matches = (await layer()).filter((document) => document.kind === kind && document.id === id);
      rejectDuplicateEntries(matches);
      const [match] = matches;
      if (match) return { path: match.path, text: await (match.read?.() ?? readText(match.path)) };
    }
    return undefined;
  }

  async lookupColumns(id: string): Promise<string[] | undefined> {
    const match = this.#lookups.has(id) ? undefined : await this.#read("lookup", id);
    if (match) {
      const text = wrapScalarList(match.text);
      const { format, columns } = await inspectLookup(text).catch(prefixErrorWithPath(match.path));
      this.#lookups.set(id, { columns, input: { kind: "bytes", bytes: Buffer.from(text), format, charset: "utf-8" } });
    }
    return this.#lookups.get(id)?.columns;
  }

  /** Returns only lookups that are already loaded, so compile the ruleset with this library first. */
  lookupInputs(ids: string[]): Record<string, Input> {
    return Object.fromEntries([...this.#lookups].flatMap(([id, { input }]) => (ids.includes(id) ? [[id, input]] : [])));
  }

  async templateText(id: string): Promise<string | undefined> {
    return (await this.#read("template", id))?.text;
  }

  async rulesetText(id: string): Promise<string | undefined> {
    return (await this.#read("ruleset", id))?.text;
  }

  async ids(kind: EntryKind): Promise<string[]> {
    const documents = (await Promise.all(this.#layers.map((layer) => layer()))).flat();
    return [...new Set(documents.filter((document) => document.kind === kind).map(({ id }) => id))];
  }
}

/** The layers, by precedence: --lookup flags, the library directory, and the built-in formats. */
export function openLibrary(
  directory: string | undefined,
  { library = directory, lookup = {} }: LibraryFlags,
): FileLibrary {
  return new FileLibrary(
    () => Object.entries(lookup).map(([id, path]) => ({ kind: "lookup", id, path })),
    async () => (library === undefined ? [] : (await scanRulesDirectory(library)).entries),
    async () => (await scanRulesDirectory(packagePath("rules"))).entries.filter(({ kind }) => kind === "template"),
  );
}
