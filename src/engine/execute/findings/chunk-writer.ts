// Cuts the lines of `buildFindingSql` into chunks. A line without a marker is copied, and never decoded.
import { AssayError } from "../../../lib/errors.ts";
import { BYTES_PER_CHUNK, buildChunk, FINDINGS_PER_CHUNK, type FindingChunk } from "../../../model/finding-chunks.ts";
import type { IdentityMatch } from "../../../model/run-result.ts";
import type { PreviousIdentity } from "../../../rules/plan.ts";
import { FIRST_MARKER, NEXT_MARKER } from "./finding-sql.ts";
import { MemberMerger, type ReasonListener, type RegisteredSource } from "./member-merger.ts";

const MAX_FINDINGS = 20_000_000;
const [FIRST_BYTE, NEXT_BYTE, NEWLINE] = Buffer.from(`${FIRST_MARKER}${NEXT_MARKER}\n`);

export interface FindingListeners {
  onChunk(chunk: FindingChunk): void;
  /** Requires a marker on every line. */
  onReason?: ReasonListener | undefined;
}

export class ChunkWriter {
  readonly sources: RegisteredSource[] = [];
  /** Like `findingCount`, it covers the chunks that have been flushed. */
  readonly findingsByRule = new Map<string, number>();
  readonly identityMatches: IdentityMatch[] = [];
  findingCount = 0;
  readonly #listeners: FindingListeners;
  readonly #previousIdentities: PreviousIdentity[];
  readonly #matchedCountByRule = new Map<string, number>();
  #merger: MemberMerger | undefined;
  #pieces: Buffer[] = [];
  #lineCount = 0;
  #byteCount = 0;

  constructor(listeners: FindingListeners, previousIdentities: PreviousIdentity[]) {
    this.#listeners = listeners;
    this.#previousIdentities = previousIdentities;
  }

  /** Each buffer must hold whole lines. */
  async writeLines(buffers: AsyncIterable<Buffer>): Promise<void> {
    for await (const lines of buffers) {
      for (let start = 0; start < lines.length;) {
        if (lines[start] !== NEXT_BYTE) this.#finishMerger();
        const isMarked = lines[start] === NEXT_BYTE || lines[start] === FIRST_BYTE;
        start = isMarked ? this.#mergeLine(lines, start) : this.#copyLines(lines, start);
      }
    }
    this.#finishMerger();
  }

  /** Returns the offset of the next line. */
  #mergeLine(lines: Buffer, start: number): number {
    const end = lines.indexOf(NEWLINE as number, start);
    const line = lines.toString("utf8", start + 1, end);
    if (this.#merger) this.#merger.add(line);
    else this.#merger = new MemberMerger(line, this.sources, this.#listeners.onReason);
    return end + 1;
  }

  /** Copies lines until one has a marker or the chunk is full, and returns the offset of the next line. */
  #copyLines(lines: Buffer, start: number): number {
    let [end, lineCount] = [start, 0];
    do {
      end = lines.indexOf(NEWLINE as number, end) + 1;
      lineCount += 1;
    } while (end < lines.length && lines[end] !== FIRST_BYTE && !this.#isFull(lineCount, end - start));
    this.#append(lines.subarray(start, end), lineCount);
    return end;
  }

  #finishMerger(): void {
    const merger = this.#merger;
    if (!merger) return;
    this.#merger = undefined;
    this.#append(Buffer.from(merger.finish()), 1);
    if (this.#previousIdentities.length === 0) return;
    const matchedCount = (this.#matchedCountByRule.get(merger.rule) ?? 0) + 1;
    this.#matchedCountByRule.set(merger.rule, matchedCount);
    const exceededIndex = this.#previousIdentities.findIndex(({ maxFindings }) => matchedCount > maxFindings);
    const matches = exceededIndex === 0 ? [] : merger.listIdentityMatches(this.#previousIdentities);
    this.identityMatches.push(...(exceededIndex < 0 ? matches : matches.slice(0, exceededIndex)));
  }

  #isFull(addedLineCount: number, addedByteCount: number): boolean {
    return this.#lineCount + addedLineCount >= FINDINGS_PER_CHUNK || this.#byteCount + addedByteCount > BYTES_PER_CHUNK;
  }

  #append(lines: Buffer, lineCount: number): void {
    this.#pieces.push(lines);
    this.#lineCount += lineCount;
    this.#byteCount += lines.length;
    if (this.#isFull(0, 0)) this.flush();
  }

  flush(): void {
    if (this.#lineCount === 0) return;
    const chunk = buildChunk(Buffer.concat(this.#pieces), this.#lineCount, this.sources);
    [this.#pieces, this.#lineCount, this.#byteCount] = [[], 0, 0];
    this.addChunk(chunk);
  }

  /** Call `flush` first, to keep the order of the findings. */
  addChunk(chunk: FindingChunk): void {
    const { rules, ruleIndexes } = chunk.index;
    const counts = new Uint32Array(rules.length);
    for (const ruleIndex of ruleIndexes) counts[ruleIndex] = (counts[ruleIndex] as number) + 1;
    for (const [index, rule] of rules.entries())
      this.findingsByRule.set(rule, (this.findingsByRule.get(rule) ?? 0) + (counts[index] as number));
    this.findingCount += chunk.count;
    if (this.findingCount > MAX_FINDINGS) {
      throw new AssayError(
        "limit_reached",
        `The run has more than ${MAX_FINDINGS} findings. Is this the right ruleset for this data?`,
      );
    }
    this.#listeners.onChunk(chunk);
  }
}
