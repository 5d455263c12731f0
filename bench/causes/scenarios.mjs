// Generates skewed tables whose failing rows have a planted cause of one or two columns, or none.

/** Each column's number of values. `city` determines `country`. */
const CARDINALITIES = { channel: 3, version: 8, country: 12, city: 60, register: 40, product: 300, customer: 5000 };
const SEGMENT_COLUMNS = Object.keys(CARDINALITIES);
const MIN_SEGMENT_ROWS = 40;

export const RULESET = {
  key: ["id"],
  columns: {
    id: { type: "integer", unique: true },
    ...Object.fromEntries(SEGMENT_COLUMNS.map((name) => [name, {}])),
    amount: { type: "integer", min: 0 },
  },
};

/** SplitMix32, whose streams for consecutive seeds are independent. */
function createRandom(seed) {
  let state = Math.imul(seed, 0x2c1b3c6d);
  return () => {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  };
}

function createZipfSampler(random, valueCount, exponent) {
  let total = 0;
  const cumulative = Array.from({ length: valueCount }, (_, rank) => (total += (rank + 1) ** -exponent));
  return () => {
    const target = random() * total;
    return cumulative.findIndex((weight) => weight >= target);
  };
}

const isInSegment = (row, segment) => Object.entries(segment).every(([name, value]) => row[name] === value);

/** Chooses a segment that has enough rows, and under half of the rows that have any one of its values less. */
function chooseSegment(random, rows, columnCount) {
  const countRows = (segment) => rows.filter((row) => isInSegment(row, segment)).length;
  const chooseItem = (items) => items[Math.floor(random() * items.length)];
  for (;;) {
    const row = chooseItem(rows);
    const entries = Array.from({ length: columnCount }, () => chooseItem(SEGMENT_COLUMNS)).map((name) => [
      name,
      row[name],
    ]);
    const rowCount = countRows(Object.fromEntries(entries));
    const isDistinct = entries.every(
      (_, index) => 2 * rowCount < countRows(Object.fromEntries(entries.toSpliced(index, 1))),
    );
    // Where one city has most of a country's rows, either is a right answer.
    const { city, country, ...others } = Object.fromEntries(entries);
    const isAmbiguous =
      (city ?? country) &&
      4 * countRows({ ...others, city: row.city }) > 3 * countRows({ ...others, country: row.country });
    if (rowCount >= MIN_SEGMENT_ROWS && isDistinct && !isAmbiguous) return Object.fromEntries(entries);
  }
}

/** With a `columnCount` of 0, the failures are scattered. Otherwise, up to 30% of them are outside `segment`. */
export function generateScenario({ seed, columnCount, rowCount }) {
  const random = createRandom(3 * seed + columnCount);
  const exponent = 0.8 + 0.7 * random();
  const samplers = Object.entries(CARDINALITIES).map(([name, size]) => [
    name,
    createZipfSampler(random, size, exponent),
  ]);
  const rows = Array.from({ length: rowCount }, () => {
    const ranks = Object.fromEntries(samplers.map(([name, sampleRank]) => [name, sampleRank()]));
    ranks.country = ranks.city % CARDINALITIES.country;
    return Object.fromEntries(Object.entries(ranks).map(([name, rank]) => [name, `${name}-${rank}`]));
  });
  const segment = columnCount > 0 ? chooseSegment(random, rows, columnCount) : undefined;
  const segmentRowCount = segment ? rows.filter((row) => isInSegment(row, segment)).length : rowCount;
  const failingCount = 40 * (0.025 * (segment ? segmentRowCount : rowCount / 10)) ** random();
  const noiseRate = segment ? (0.4 * random() * failingCount) / rowCount : 0;
  const lines = rows.map((row, index) => {
    const rate = !segment || isInSegment(row, segment) ? failingCount / segmentRowCount : noiseRate;
    return [index + 1, ...Object.values(row), (random() < rate ? -1 : 1) * (1 + Math.floor(500 * random()))].join(",");
  });
  return { segment, csv: `${[Object.keys(RULESET.columns).join(","), ...lines].join("\n")}\n` };
}
