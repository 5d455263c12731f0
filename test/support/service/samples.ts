export const PRICES = `
key: [sku]
columns:
  sku: { required: true, unique: true }
  price: { type: decimal, min: 0 }
`;

/** Builds a CSV of `count` products, with a negative price in the rows that `isWrong` selects. */
export const buildPricesCsv = (count: number, isWrong = (_row: number) => true) =>
  `sku,price\n${Array.from({ length: count }, (_, index) => `S${index + 1},${isWrong(index + 1) ? -1 : 1}\n`).join("")}`;

export function createFormData(parts: Record<string, string | [name: string, text: string]>) {
  const form = new FormData();
  for (const [part, content] of Object.entries(parts)) {
    if (Array.isArray(content)) form.append(part, new Blob([content[1]]), content[0]);
    else form.append(part, content);
  }
  return form;
}
