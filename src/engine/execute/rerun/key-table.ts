// An open-addressing hash table of link keys. A `Map` would take twenty times as long on millions of them.

/** A bit for each of this many hash values rejects most absent keys from the processor's cache. */
const FILTER_BITS = 2 ** 21;

/** The low half of each key's mantissa, at the even indexes. It is uniformly distributed. */
const viewWords = (keys: Float64Array): Int32Array => new Int32Array(keys.buffer, keys.byteOffset, 2 * keys.length);

/** Returns the index of the first key from `start` that passes `filter`, or -1. It is small so that V8 optimises it early. */
function findCandidate(words: Int32Array, filter: Int32Array, start: number): number {
  for (let offset = 2 * start; offset < words.length; offset += 2) {
    const hash = words[offset] as number;
    if ((filter[(hash & (FILTER_BITS - 1)) >> 5] as number) & (1 << hash)) return offset >> 1;
  }
  return -1;
}

export class KeyTable {
  readonly #keys: Float64Array;
  readonly #values: Int32Array;
  readonly #filter = new Int32Array(FILTER_BITS / 32);

  /** `capacity` is the most keys that will be added. */
  constructor(capacity: number) {
    const slotCount = 2 ** Math.ceil(Math.log2(1.5 * capacity + 2));
    this.#keys = new Float64Array(slotCount);
    this.#values = new Int32Array(slotCount);
  }

  /** Returns the slot that has `key`, or else the empty one where it belongs. */
  #findSlot(key: number, hash: number): number {
    const mask = this.#keys.length - 1;
    let slot = hash & mask;
    while (this.#keys[slot] !== 0 && this.#keys[slot] !== key) slot = (slot + 1) & mask;
    return slot;
  }

  /** Gives `value` to each new key, and calls `onMatch` with the different value of each that is already there. */
  addAll(keys: Float64Array, value: number, onMatch: (value: number) => void): void {
    const words = viewWords(keys);
    for (let index = 0; index < keys.length; index += 1) {
      const key = keys[index] as number;
      const hash = words[2 * index] as number;
      const slot = this.#findSlot(key, hash);
      if (this.#keys[slot] === 0) {
        this.#keys[slot] = key;
        this.#values[slot] = value;
        (this.#filter[(hash & (FILTER_BITS - 1)) >> 5] as number) |= 1 << hash;
      } else if (this.#values[slot] !== value) onMatch(this.#values[slot] as number);
    }
  }

  /** Calls `onMatch` for each of `keys` that is in the table. */
  findAll(keys: Float64Array, onMatch: (value: number, key: number) => void): void {
    const words = viewWords(keys);
    for (
      let index = findCandidate(words, this.#filter, 0);
      index >= 0;
      index = findCandidate(words, this.#filter, index + 1)
    ) {
      const key = keys[index] as number;
      const slot = this.#findSlot(key, words[2 * index] as number);
      if (this.#keys[slot] !== 0) onMatch(this.#values[slot] as number, key);
    }
  }
}
