// Opens the one data file of a ZIP archive.
import { crc32 } from "node:zlib";
import { type Entry, openPromise, type ZipFile } from "yauzl";
import { AssayError } from "../lib/errors.ts";
import type { Content, ReadContext } from "../model/table.ts";
import { ensureScannablePath } from "./content.ts";
import { createTooLargeError, MAX_FILES } from "./limits.ts";

/** Directories, hidden files, and the metadata that macOS and Windows add to an archive. */
const NOT_DATA = /\/$|(?:^|\/)(?:\.[^./]|__MACOSX\/|Thumbs\.db$|desktop\.ini$)/i;
/** Office Open XML and OpenDocument files are ZIP archives that have one of these. */
const DOCUMENT_PART = /^(?:_rels\/\.rels|\[Content_Types\]\.xml|mimetype)$/i;
const MAX_LISTED_MEMBERS = 5;

const createCorruptZipError = (): AssayError =>
  new AssayError("unreadable_input", "The ZIP archive or .xlsx workbook is damaged or cut short.");

/** Returns undefined for a document. */
async function findDataEntry(zip: ZipFile): Promise<Entry | undefined> {
  if (zip.entryCount > MAX_FILES) throw createTooLargeError("The ZIP archive", MAX_FILES, "files");
  const entries: Entry[] = [];
  for await (const entry of zip.eachEntry()) {
    if (DOCUMENT_PART.test(entry.fileName)) return undefined;
    if (!NOT_DATA.test(entry.fileName)) entries.push(entry);
  }
  const [entry] = entries;
  if (!entry) throw new AssayError("unreadable_input", "The ZIP archive contains no file.");
  if (entries.length > 1) {
    const names = entries.slice(0, MAX_LISTED_MEMBERS).map(({ fileName }) => `"${fileName}"`);
    const message = `The ZIP archive contains ${entries.length} files, including ${names.join(", ")}. Send one file, or extract them into a directory and name it as the source's path.`;
    throw new AssayError("unreadable_input", message);
  }
  if (!entry.canDecodeFileData()) {
    const cause = entry.isEncrypted() ? "has a password" : `uses compression method ${entry.compressionMethod}`;
    throw new AssayError("unreadable_input", `The ZIP archive ${cause}. Extract it, and send the file inside.`);
  }
  return entry;
}

/** yauzl verifies an entry's size but not its checksum. */
async function* readEntry(zip: ZipFile, entry: Entry): AsyncGenerator<Buffer> {
  let checksum = 0;
  try {
    for await (const chunk of await zip.openReadStreamPromise(entry)) {
      checksum = crc32(chunk, checksum);
      yield chunk;
    }
  } catch {
    throw createCorruptZipError();
  } finally {
    zip.close();
  }
  if (checksum !== entry.crc32) throw createCorruptZipError();
}

/** Returns undefined for a workbook or another document, which is no archive of a data file. */
export async function openZipMember(
  content: Content,
  context: ReadContext,
): Promise<{ chunks: AsyncIterable<Buffer>; fileName: string } | undefined> {
  const path = await ensureScannablePath(content, context);
  let zip: ZipFile | undefined;
  try {
    zip = await openPromise(path, { autoClose: false });
    const entry = await findDataEntry(zip);
    if (entry) return { chunks: readEntry(zip, entry), fileName: entry.fileName };
    zip.close();
    return undefined;
  } catch (error) {
    zip?.close();
    throw error instanceof AssayError ? error : createCorruptZipError();
  }
}
