import { AssayError } from "../../lib/errors.ts";
import { fetchAllRows, type QueryBackend } from "../backends/query-backend.ts";
import type { OrderInspection } from "../compile/order-inspections.ts";

export async function assertUnambiguousOrder(inspections: OrderInspection[], backend: QueryBackend): Promise<void> {
  for (const { sql, labels } of inspections) {
    const [results = []] = await fetchAllRows(backend, sql);
    const names = labels.filter((_, index) => results[index]).map((label) => `"${label}"`);
    if (names.length === 0) continue;
    throw new AssayError(
      "unreadable_input",
      `The ruleset orders ${names.join(" and ")} without a declared type, and the cells include dates, times or amounts, such as 03/05/2024 or 1,200, whose alphabetical order is not their real order. Declare a type under \`columns\`, with a format or separators if needed, or type: text for alphabetical order.`,
    );
  }
}
