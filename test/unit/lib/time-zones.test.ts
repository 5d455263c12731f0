import { expect, test } from "vitest";
import { toZonedDateTime } from "../../../src/lib/time-zones.ts";

const TIME_ZONES = ["UTC", "europe/berlin", "+05:30", "BST", "PST", "IST", "EST"];
const SYSTEM_V_ZONES = ["HST10", "EST5EDT", "AST4ADT", "YST9YDT"].map((name) => `SystemV/${name}`);

test.each([...TIME_ZONES, ...SYSTEM_V_ZONES])("the time zone %s has the offsets that ICU gives it", (timeZone) => {
  for (const time of [new Date("2026-01-15T12:00:00Z"), new Date("2026-07-15T12:00:00Z")]) {
    const expected = time.toLocaleTimeString("en-GB", { timeZone });
    expect(toZonedDateTime(time, timeZone).toPlainTime().toString()).toBe(expected);
  }
});
