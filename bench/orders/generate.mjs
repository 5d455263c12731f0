// Generates the benchmarks' data: orders with 12 columns. By default, 1% of the rows fail one rule.
import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";

export const COUNTRIES = "US CA MX BR GB IE FR DE ES IT NL BE SE NO DK FI PL JP KR AU".split(" ");
const STATUSES = ["new", "paid", "shipped", "returned"];
const NAMES = ["Ana", "Bo", "Chidi", "Dara", "Emil", "Fen", "Gita", "Hugo", "Ines", "Zoë"];
export const HEADER = "order_id,customer,email,sku,status,country,qty,price,discount,ordered,gift,note";
const CORRUPTIONS = [
  (cells, row) => cells.with(0, Math.max(1, row - 7)),
  (cells) => cells.with(1, ""),
  (cells) => cells.with(2, cells[2].replace("@", " at ")),
  (cells) => cells.with(3, cells[3].toLowerCase()),
  (cells) => cells.with(4, "lost"),
  (cells) => cells.with(5, "XX"),
  (cells) => cells.with(6, "two"),
  (cells) => cells.with(6, 0),
  (cells) => cells.with(6, 5000),
  (cells) => cells.with(7, `-${cells[7]}`),
  (cells) => cells.with(7, "n/a"),
  (cells) => cells.with(9, "2026-02-30"),
];

export function* generateOrders({ rows, firstRow = 1, invalidFraction = 0.01 }) {
  let state = firstRow;
  const randomInt = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  const padNumber = (number, width) => String(number).padStart(width, "0");
  for (let row = firstRow; row < firstRow + rows; row += 1) {
    const customer = randomInt(500_000);
    const cells = [
      row,
      `${NAMES[customer % NAMES.length]} ${customer}`,
      `u${customer}@example.com`,
      `SK-${padNumber(randomInt(100_000), 5)}`,
      STATUSES[randomInt(STATUSES.length)],
      COUNTRIES[randomInt(COUNTRIES.length)],
      1 + randomInt(99),
      `${1 + randomInt(999)}.${padNumber(randomInt(100), 2)}`,
      `0.${padNumber(randomInt(50), 2)}`,
      `2026-${padNumber(1 + randomInt(12), 2)}-${padNumber(1 + randomInt(28), 2)}`,
      randomInt(2) ? "yes" : "no",
      `leave at door ${randomInt(1000)}`,
    ];
    yield randomInt(1_000_000) < invalidFraction * 1_000_000
      ? CORRUPTIONS[randomInt(CORRUPTIONS.length)](cells, row)
      : cells;
  }
}

export async function writeOrders(path, options) {
  await pipeline(function* () {
    let text = `${HEADER}\n`;
    for (const cells of generateOrders(options)) {
      text += `${cells.join(",")}\n`;
      if (text.length < 1 << 20) continue;
      yield text;
      text = "";
    }
    yield text;
  }, createWriteStream(path));
}
