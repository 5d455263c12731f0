// Reads a workbook's ZIP container. Its parts are streamed, never fully buffered.
import { type Entry, openPromise, type ZipFile } from "yauzl";
import { AssayError } from "../../lib/errors.ts";
import { ensureScannablePath } from "../content.ts";
import { checkUnpackedSize } from "../limits.ts";
import type { ReadRequest } from "../read-request.ts";
import { decodeChunks } from "../text.ts";
import { createXmlParser, type XmlVisitor } from "../xml.ts";

export function createCorruptWorkbookError(): AssayError {
  return new AssayError("unreadable_input", "The input is not an .xlsx workbook, or is damaged or cut short.");
}

export class Archive {
  readonly #zip: ZipFile;
  readonly #signal: AbortSignal;
  readonly #entries = new Map<string, Entry>();

  private constructor(zip: ZipFile, signal: AbortSignal) {
    this.#zip = zip;
    this.#signal = signal;
  }

  static async open({ content, context }: ReadRequest): Promise<Archive> {
    const path = await ensureScannablePath(content, context);
    let zip: ZipFile | undefined;
    try {
      zip = await openPromise(path, { autoClose: false });
      const archive = new Archive(zip, context.signal);
      let unpackedBytes = 0;
      for await (const entry of zip.eachEntry()) {
        // yauzl enforces each entry's declared size.
        unpackedBytes += entry.uncompressedSize;
        checkUnpackedSize(unpackedBytes, zip.fileSize);
        archive.#entries.set(entry.fileName.toLowerCase(), entry);
      }
      return archive;
    } catch (error) {
      zip?.close();
      throw error instanceof AssayError ? error : createCorruptWorkbookError();
    }
  }

  /** Visits a part's XML, and pauses after each chunk of it. */
  async *stream(name: string, visitor: XmlVisitor): AsyncGenerator<void> {
    const entry = this.#entries.get(name.toLowerCase());
    if (!entry) throw createCorruptWorkbookError();
    const parser = createXmlParser(visitor);
    try {
      for await (const text of decodeChunks(await this.#zip.openReadStreamPromise(entry), "utf-8")) {
        this.#signal.throwIfAborted();
        parser.write(text);
        yield;
      }
      parser.close();
    } catch (error) {
      this.#signal.throwIfAborted();
      throw error instanceof AssayError && error.code === "too_large" ? error : createCorruptWorkbookError();
    }
  }

  async visit(name: string, visitor: XmlVisitor): Promise<void> {
    for await (const _ of this.stream(name, visitor));
  }

  close(): void {
    this.#zip.close();
  }
}
