// The behaviour of `ReadSpec.rowFilter` that every database connector shares. It needs a real server.
import { describe, expect, test } from "vitest";
import { createReadSpec, createReference, readTable, readTableRows } from "../sources.ts";

const [OLD, RECENT] = ["TIMESTAMP '2026-01-01 00:00:00'", "TIMESTAMP '2026-03-01 09:30:00'"];
const ROWS = [
  [1, "'Zoë'", OLD],
  [2, "' zoe\u0308'", OLD],
  [3, "'it''s'", OLD],
  [4, "NULL", OLD],
  [5, "' '", OLD],
  [6, "'twin'", OLD],
  [6, "'twin'", OLD],
  [7, "'twin '", RECENT],
  [8, "'timeless'", "NULL"],
];
const query = ROWS.map(([id, name, time]) => `SELECT ${id} AS id, ${name} AS name, ${time} AS seen`).join(
  " UNION ALL ",
);
const [ID, NAME, SEEN] = [0, 1, 2];
const matchIds = (...ids) => ({ columns: [ID], tuples: ids.map((id) => [String(id)]) });
const byName = (matchesMissing = false) => [{ columns: [NAME], matchesMissing }];

export function describeRowFilter(getUrl: () => string): void {
  async function readFiltered(selection, nameType = { name: "text" }) {
    const columns = [{ name: "integer" }, nameType].map((type, index) => ({ index, type }));
    const rowFilter = {
      columns,
      time: { column: SEEN, timezone: "Europe/Paris" },
      selection: selection && { keys: matchIds(), values: [], groupings: [], ...selection },
    };
    const spec = createReadSpec(["id", "name", "seen"], { rowFilter });
    const table = await readTable(createReference(getUrl(), { query }), spec);
    return { ids: (await readTableRows(table)).map(([, id]) => Number(id)).sort(), ...table.sourceMeasurements };
  }

  describe("a row filter", () => {
    test.each([
      ["recent rows and rows with no time", { since: "2026-03-01T08:30:00Z" }, [7, 8]],
      ["times in the column's time zone", { since: "2026-03-01T08:30:01Z" }, [8]],
      ["keys, with each copy of a row", { keys: matchIds(3, 6, 99) }, [3, 6, 6]],
      ["text as a value", { values: [{ columns: [NAME], tuples: [["it's"], ["\\' OR true --"]] }] }, [3]],
      ["rows that are equal after trimming", { keys: matchIds(7), groupings: byName() }, [6, 6, 7]],
      ["no rows for a missing value", { keys: matchIds(4), groupings: byName() }, [4]],
      ["missing values, if they form a group", { keys: matchIds(4), groupings: byName(true) }, [4, 5]],
    ])("selects %s", async (_name, selection, expectedIds) => {
      expect((await readFiltered(selection)).ids).toEqual(expectedIds);
    });

    test("ignores letter case and Unicode composition where the column does", async () => {
      const { ids } = await readFiltered(
        { keys: matchIds(1), groupings: byName() },
        { name: "text", ignoreCase: true },
      );
      expect(ids).toEqual([1, 2]);
    });

    test("selects every row if the source cannot compare a column as its declared type", async () => {
      const { ids } = await readFiltered({ keys: matchIds(1), groupings: byName() }, { name: "integer" });
      expect(ids).toHaveLength(ROWS.length);
    });

    test("measures the whole source", async () => {
      const maxTime = "2026-03-01T08:30:00Z";
      expect(await readFiltered({ keys: matchIds(1, 99) })).toMatchObject({ rowCount: ROWS.length, maxTime });
      expect(await readFiltered(undefined)).toMatchObject({
        ids: { length: ROWS.length },
        maxTime,
        normalizedColumns: [],
      });
    });
  });
}
