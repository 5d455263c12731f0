// How findings display a cell's raw text.
import type { View } from "./view.ts";

/** Whether blanks around the table's texts are ignored. */
export const isTrimmed = ({ table, views }: View): boolean =>
  table.parseOptions.trim || views.context.padded.includes(table.name);

/** Removes fixed-width padding from `raw`, and returns null if it is empty. */
export function formatCell({ views }: View, field: number, raw: string | null): string | null {
  const isPadded = views.context.padded.includes(views.field(field).table);
  return (isPadded ? raw?.trim() : raw) || null;
}
