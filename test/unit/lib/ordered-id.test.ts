import { expect, test, vi } from "vitest";
import { z } from "zod";
import { createOrderedId } from "../../../src/lib/ordered-id.ts";

test("ids increase within one millisecond, past the counter's range, and when the clock goes back", () => {
  const now = Date.now();
  const clock = vi.spyOn(Date, "now").mockReturnValue(now);
  const ids = Array.from({ length: 5000 }, createOrderedId);
  clock.mockReturnValue(now - 1000);
  ids.push(createOrderedId());
  expect(ids).toEqual([...new Set(ids)].sort());
  expect(z.array(z.uuidv7()).safeParse(ids).success).toBe(true);
});
