// A chunk holds consecutive findings of a run.
//
// A finding's line has two halves, whose fields are separated by tabs. The first is needed only while the run is
// compared and applied: the fingerprint followed by the marks, then the row subjects. The second is stored: the subject
// followed by the index of its source, then the owner (JSON, or empty for the source's), then the cells.
import { brotliDecompressSync, constants, zstdCompressSync, zstdDecompressSync } from "node:zlib";
import { type Finding, MARK_DIGITS, SUBJECT_DIGITS } from "./finding.ts";
import { type FindingRecord, formatFinding, toTextRecord } from "./finding-record.ts";
import { type Packed, unpackMembers } from "./finding-text.ts";

export const FINDINGS_PER_CHUNK = 1000;
/** A chunk of large findings ends early, because the server decompresses and parses a chunk in one step. */
export const BYTES_PER_CHUNK = 4_000_000;
export const FINGERPRINT_DIGITS = 16;

/** Setting up a compressor takes longer than storing this many bytes. */
const MAX_UNCOMPRESSED_BYTES = 1500;
/** Lines have short repeats, so a lower minimum match saves a byte for each finding at no cost in time. */
const ZSTD_PARAMETERS = { [constants.ZSTD_c_compressionLevel]: 1, [constants.ZSTD_c_minMatch]: 5 };
/** The first byte of a chunk. Any other starts a Brotli-compressed JSON array of findings, from store format 1. */
const [UNCOMPRESSED_MARKER, ZSTD_MARKER] = [0x20, 0x28];
const [TAB, NEWLINE] = [0x09, 0x0a];

/** The fields that the findings of one rule share. */
export type FindingSource = Pick<FindingRecord, "rule" | "severity" | "owner" | "template">;

/** The columns that suffice to detect changes. */
export interface ChunkIndex {
  rules: string[];
  /** For each finding, an index into `rules`. */
  ruleIndexes: Uint16Array;
  /** The value of the first 16 hex digits. */
  subjects: BigUint64Array;
  fingerprints: BigUint64Array;
}

export interface FindingChunk {
  count: number;
  /** The stored form: a JSON line of the sources that it refers to, then the second half of each line. */
  bytes: Uint8Array;
  /** The first half of each line. */
  hashes: Uint8Array;
  index: ChunkIndex;
}

const decodeText = (bytes: Uint8Array): string => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();

/** Decodes 16 lower-case hex digits into little-endian halves, since a BigInt for each would take far longer. */
function decodeHash(lines: Buffer, start: number, halves: Uint32Array, index: number): void {
  for (let digit = 0, value = 0; digit < 16; digit += 1) {
    const code = lines[start + digit] as number;
    value = (value << 4) | ((code & 15) + 9 * (code >> 6));
    if (digit % 8 === 7) halves[2 * index + 1 - (digit >> 3)] = value;
  }
}

/** Knowing the size lets the compressor allocate small tables, which halves its time. */
const compress = (content: Buffer): Buffer =>
  zstdCompressSync(content, { pledgedSrcSize: content.length, params: ZSTD_PARAMETERS });

/** `lines` has `count` lines, each ending in a newline, whose source indexes refer to `sources`. */
export function buildChunk(lines: Buffer, count: number, sources: FindingSource[]): FindingChunk {
  const ruleIndexes = new Uint16Array(count);
  const [subjects, fingerprints] = [new BigUint64Array(count), new BigUint64Array(count)];
  const [subjectHalves, fingerprintHalves] = [new Uint32Array(subjects.buffer), new Uint32Array(fingerprints.buffer)];
  const [hashes, stored] = [Buffer.allocUnsafe(lines.length), Buffer.allocUnsafe(lines.length)];
  const ruleIndexBySource = new Map<number, number>();
  let [offset, hashesLength, storedLength] = [0, 0, 0];
  for (let index = 0; index < count; index += 1) {
    decodeHash(lines, offset, fingerprintHalves, index);
    for (let tabCount = 0; tabCount < 2; offset += 1, hashesLength += 1) {
      const byte = lines[offset] as number;
      hashes[hashesLength] = byte;
      if (byte === TAB) tabCount += 1;
    }
    hashes[hashesLength - 1] = NEWLINE;
    decodeHash(lines, offset, subjectHalves, index);
    let source = 0;
    for (let digit = offset + SUBJECT_DIGITS; lines[digit] !== TAB; digit += 1)
      source = 10 * source + ((lines[digit] as number) & 15);
    ruleIndexes[index] = ruleIndexBySource.getOrInsert(source, ruleIndexBySource.size);
    for (let byte = 0; byte !== NEWLINE; offset += 1, storedLength += 1) {
      byte = lines[offset] as number;
      stored[storedLength] = byte;
    }
  }
  const used = Array.from(ruleIndexBySource.keys(), (source) => {
    const { rule, severity, owner, template } = sources[source] as FindingSource;
    return [source, { rule, severity, owner, template }] as const;
  });
  const content = Buffer.concat([Buffer.from(` ${JSON.stringify(used)}\n`), stored.subarray(0, storedLength)]);
  const bytes = content.length > MAX_UNCOMPRESSED_BYTES ? compress(content) : content;
  return {
    count,
    bytes,
    hashes: Buffer.from(hashes.subarray(0, hashesLength)),
    index: { rules: used.map(([, { rule }]) => rule), ruleIndexes, subjects, fingerprints },
  };
}

/** Returns the record's line, with its newline. */
export function formatRecordLine(
  record: Omit<FindingRecord, "rule" | "severity" | "template">,
  source: number,
): string {
  const { subject, fingerprint, marks, owner, rowSubjects = [], cells } = record;
  return `${fingerprint}${marks.join("")}\t${rowSubjects.join("")}\t${subject}${source}\t${JSON.stringify(owner)}\t${cells}\n`;
}

export function packRecords(records: FindingRecord[]): FindingChunk {
  const sources: FindingSource[] = [];
  const indexByKey = new Map<string, number>();
  const lines = records.map((record) => {
    const { rule, severity, template } = record;
    const addSource = (): number => sources.push({ rule, severity, owner: null, template }) - 1;
    return formatRecordLine(record, indexByKey.getOrInsertComputed(`${template?.id} ${severity} ${rule}`, addSource));
  });
  return buildChunk(Buffer.from(lines.join("")), records.length, sources);
}

/** Packs findings that are already formatted. One from a chunk of store format 1 may have a longer subject. */
export const packChunk = (findings: Finding[]): FindingChunk =>
  packRecords(
    findings.map((finding) => ({ ...toTextRecord(finding), subject: finding.subject.slice(0, SUBJECT_DIGITS) })),
  );

function splitHashes(text: string, digitCount: number): string[] {
  const hashes: string[] = [];
  for (let start = 0; start < text.length; start += digitCount) hashes.push(text.slice(start, start + digitCount));
  return hashes;
}

function parseStoredLines(bytes: Uint8Array, start?: number, end?: number): FindingRecord[] {
  const [header = "", ...lines] = decodeText(bytes[0] === ZSTD_MARKER ? zstdDecompressSync(bytes) : bytes).split("\n");
  const sources = new Map<number, FindingSource>(JSON.parse(header));
  lines.pop();
  return lines.slice(start, end).map((line) => {
    const [head = "", ownerJson, cells = ""] = line.split("\t");
    const {
      rule,
      severity,
      owner: defaultOwner,
      template,
    } = sources.get(Number(head.slice(SUBJECT_DIGITS))) as FindingSource;
    const owner = ownerJson ? JSON.parse(ownerJson) : defaultOwner;
    return {
      rule,
      subject: head.slice(0, SUBJECT_DIGITS),
      fingerprint: "",
      marks: [],
      severity,
      owner,
      template,
      cells,
    };
  });
}

export function unpackRecords({ bytes, hashes }: Pick<FindingChunk, "bytes" | "hashes">): FindingRecord[] {
  const hashLines = decodeText(hashes).split("\n");
  return parseStoredLines(bytes).map((record, index) => {
    const [head = "", rowSubjects] = (hashLines[index] as string).split("\t");
    record.fingerprint = head.slice(0, FINGERPRINT_DIGITS);
    record.marks = splitHashes(head.slice(FINGERPRINT_DIGITS), MARK_DIGITS);
    if (rowSubjects) record.rowSubjects = splitHashes(rowSubjects, SUBJECT_DIGITS);
    return record;
  });
}

/** Formats the findings of a stored chunk from the index `start` up to `end`. They may lack marks and row subjects. */
export function unpackFindings(bytes: Uint8Array, start?: number, end?: number): Finding[] {
  if (bytes[0] === UNCOMPRESSED_MARKER || bytes[0] === ZSTD_MARKER)
    return parseStoredLines(bytes, start, end).map(formatFinding);
  const findings = JSON.parse(brotliDecompressSync(bytes).toString()) as Packed<Finding>[];
  return findings.slice(start, end).map(unpackMembers<Finding>);
}
