import { expect, test } from "vitest";
import { checkTiming, getNextTick } from "../../../src/schedules/timing.ts";

function listTicks(cron: string, timezone: string, start: string, windows?) {
  const ticks = [];
  const getTickAfter = (time: Date) => getNextTick({ cron, timezone, windows }, time);
  for (let tick = getTickAfter(new Date(start)); tick && ticks.length < 3; tick = getTickAfter(tick)) {
    ticks.push(tick.toISOString().slice(0, 16));
  }
  return ticks.join(" ");
}

test.each([
  [
    "a skipped time fires as the clock jumps",
    "30 2 * * *",
    "America/New_York",
    "2026-03-07T00:00Z",
    "2026-03-07T07:30 2026-03-08T07:00 2026-03-09T06:30",
  ],
  [
    "a repeated time fires once",
    "30 1 * * *",
    "America/New_York",
    "2026-10-31T00:00Z",
    "2026-10-31T05:30 2026-11-01T05:30 2026-11-02T06:30",
  ],
  [
    "an hourly schedule fires every hour through the repeated hour",
    "0 * * * *",
    "America/New_York",
    "2026-11-01T04:30Z",
    "2026-11-01T05:00 2026-11-01T06:00 2026-11-01T07:00",
  ],
  [
    "a day that has no midnight",
    "@daily",
    "America/Santiago",
    "2026-09-05T00:00Z",
    "2026-09-05T04:00 2026-09-06T04:00 2026-09-07T03:00",
  ],
  [
    "a change of half an hour",
    "15 2 * * *",
    "Australia/Lord_Howe",
    "2026-10-02T00:00Z",
    "2026-10-02T15:45 2026-10-03T15:30 2026-10-04T15:15",
  ],
  ["weekdays", "0 6 * * MON-FRI", "UTC", "2026-03-05T12:00Z", "2026-03-06T06:00 2026-03-09T06:00 2026-03-10T06:00"],
])("%s", (_, cron, timezone, start, expected) => expect(listTicks(cron, timezone, start)).toBe(expected));

test.each([
  [
    "recurs yearly, with both ends, in local days",
    "0 0 * * *",
    { from: "03-01", to: "03-02" },
    "2026-02-28T15:00 2026-03-01T15:00 2027-02-28T15:00",
  ],
  [
    "spans New Year",
    "0 12 * * *",
    { from: "12-31", to: "01-01" },
    "2026-12-31T03:00 2027-01-01T03:00 2027-12-31T03:00",
  ],
  [
    "with a year does not recur",
    "0 12 * * *",
    { from: "2026-05-01", to: "2026-05-02" },
    "2026-05-01T03:00 2026-05-02T03:00",
  ],
  [
    "waits for a leap day",
    "0 12 * * *",
    { from: "02-29", to: "02-29" },
    "2028-02-29T03:00 2032-02-29T03:00 2036-02-29T03:00",
  ],
])("a window %s", (_, cron, window, expected) => {
  expect(listTicks(cron, "Asia/Tokyo", "2026-01-10T00:00Z", [window])).toBe(expected);
});

test.each([
  [{ timezone: "Europe/Berln" }, /no time zone/],
  [{ cron: "* * * * * *" }, /five fields/],
  [{ cron: "2027-01-01T00:00:00" }, /five fields/],
  [{ cron: "61 * * * *" }, /not valid.*minute/],
  [{ cron: "@sometimes" }, /not valid/],
  [{ cron: "0 0 30 2 *" }, /never fire/],
  [{ cron: "0 0 * 6 *", windows: [{ from: "03-01", to: "03-31" }] }, /never fire/],
  [{ windows: [{ from: "2025-03-01", to: "2025-03-31" }] }, /never fire/],
  [{ windows: [{ from: "02-30", to: "03-31" }] }, /"02-30" is not a day/],
  [{ windows: [{ from: "03-01", to: "2027-03-31" }] }, /year on both/],
  [{ windows: [{ from: "2027-03-02", to: "2027-03-01" }] }, /ends before/],
])("%j is refused", (timing, cause) => {
  expect(() => checkTiming({ cron: "0 2 * * *", timezone: "UTC", ...timing }, new Date("2026-01-10"))).toThrow(cause);
});
