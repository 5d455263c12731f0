// One rule's findings in a run, as a hash table of their subjects. It uses typed arrays because a nightly run matches
// hundreds of thousands of findings, nearly all unchanged, and an object for each would cost more than the check.

/** A subject or fingerprint is two 32-bit words, the high one first. */
const [SUBJECT_HIGH, SUBJECT_LOW, FINGERPRINT_HIGH, FINGERPRINT_LOW, POSITION, IS_MATCHED] = [0, 1, 2, 3, 4, 5];
const WORDS_PER_FINDING = 6;
const NO_WORDS = new Uint32Array(0);

export const CHECKSUM_BYTES = 8;

export const formatHash = (high: number, low: number): string =>
  high.toString(16).padStart(8, "0") + low.toString(16).padStart(8, "0");

/** An `index` identifies a finding of this rule. Its `position` is its index among all the findings of the run. */
export class RuleFindings {
  count = 0;
  /** The number of findings that no stored anomaly has matched. */
  unmatchedCount = 0;
  readonly #words: Uint32Array;
  /** Open addressing on the subject's low word. A slot holds an index plus one. */
  #slots: Uint32Array | undefined;

  constructor(capacity: number) {
    this.#words = capacity > 0 ? new Uint32Array(capacity * WORDS_PER_FINDING) : NO_WORDS;
  }

  /** Adds the finding at `offset` in `subjects` and `fingerprints`, which are little-endian views of 64-bit values. */
  add(subjects: Uint32Array, fingerprints: Uint32Array, offset: number, position: number): void {
    const [words, start] = [this.#words, this.count * WORDS_PER_FINDING];
    if (start >= words.length)
      throw new Error(`A rule has more findings than the ${this.count} that its result counts.`);
    words[start + SUBJECT_HIGH] = subjects[2 * offset + 1] as number;
    words[start + SUBJECT_LOW] = subjects[2 * offset] as number;
    words[start + FINGERPRINT_HIGH] = fingerprints[2 * offset + 1] as number;
    words[start + FINGERPRINT_LOW] = fingerprints[2 * offset] as number;
    words[start + POSITION] = position;
    this.count += 1;
    this.unmatchedCount += 1;
  }

  /**
   * Divides the range of subjects into `bucketCount` equal buckets, a power of two, and returns the XOR of each one's
   * fingerprints. A fingerprint covers its subject, so a checksum identifies its bucket's findings, in any order.
   */
  computeChecksums(bucketCount: number): Uint8Array {
    const checksums = new Uint32Array(2 * bucketCount);
    for (let index = 0; index < this.count; index += 1) {
      const start = 2 * this.#getBucket(index, bucketCount);
      checksums[start] = (checksums[start] as number) ^ this.#getWord(index, FINGERPRINT_HIGH);
      checksums[start + 1] = (checksums[start + 1] as number) ^ this.#getWord(index, FINGERPRINT_LOW);
    }
    return new Uint8Array(checksums.buffer);
  }

  /** Returns the index of the finding that has this subject, or -1. */
  findIndex(high: number, low: number): number {
    if (this.count === 0) return -1;
    this.#slots ??= this.#buildSlots();
    const mask = this.#slots.length - 1;
    for (let slot = low & mask; ; slot = (slot + 1) & mask) {
      const index = (this.#slots[slot] as number) - 1;
      if (index < 0 || (this.#getWord(index, SUBJECT_LOW) === low && this.#getWord(index, SUBJECT_HIGH) === high))
        return index;
    }
  }

  /** Returns false if the finding was already matched. */
  markMatched(index: number): boolean {
    if (this.unmatchedCount === 0 || this.#getWord(index, IS_MATCHED)) return false;
    this.#words[index * WORDS_PER_FINDING + IS_MATCHED] = 1;
    this.unmatchedCount -= 1;
    return true;
  }

  markMatchedOutside(buckets: ReadonlySet<number>, bucketCount: number): void {
    for (let index = 0; index < this.count; index += 1)
      if (!buckets.has(this.#getBucket(index, bucketCount))) this.markMatched(index);
  }

  markAllMatched(): void {
    this.unmatchedCount = 0;
  }

  hasFingerprint(index: number, high: number, low: number): boolean {
    return this.#getWord(index, FINGERPRINT_HIGH) === high && this.#getWord(index, FINGERPRINT_LOW) === low;
  }

  getSubject(index: number): string {
    return formatHash(this.#getWord(index, SUBJECT_HIGH), this.#getWord(index, SUBJECT_LOW));
  }

  getPosition(index: number): number {
    return this.#getWord(index, POSITION);
  }

  listSubjects(): string[] {
    return Array.from({ length: this.count }, (_, index) => this.getSubject(index));
  }

  listUnmatched(): number[] {
    const indexes: number[] = [];
    for (let index = 0; indexes.length < this.unmatchedCount; index += 1)
      if (!this.#getWord(index, IS_MATCHED)) indexes.push(index);
    return indexes;
  }

  listUnmatchedSubjects(): string[] {
    return this.listUnmatched().map((index) => this.getSubject(index));
  }

  #getWord(index: number, field: number): number {
    return this.#words[index * WORDS_PER_FINDING + field] as number;
  }

  #getBucket(index: number, bucketCount: number): number {
    return Math.floor((this.#getWord(index, SUBJECT_HIGH) * bucketCount) / 2 ** 32);
  }

  #buildSlots(): Uint32Array {
    const slots = new Uint32Array(2 ** Math.ceil(Math.log2(2 * this.count)));
    const mask = slots.length - 1;
    for (let index = 0; index < this.count; index += 1) {
      let slot = this.#getWord(index, SUBJECT_LOW) & mask;
      while (slots[slot] !== 0) slot = (slot + 1) & mask;
      slots[slot] = index + 1;
    }
    return slots;
  }
}
