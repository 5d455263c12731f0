// For each run option, requests that use it and the kinds of key that may send them.
export const OWN_RULESET = `
source: { connection: drop, path: $file.csv }
params: { file: shop, day: "2026-03-01" }
tables:
  prices: { source: { connection: drop, path: prices/$day.csv }, on: { id: id } }
rules: [{ id: short, assert: length(id) < 5, tags: [quick] }]
outputs:
  clean: { save: { connection: drop, path: out/$input.csv } }
`;

/** By name of the kind. */
export const KEY_REQUESTS = {
  submit: { roles: ["submit"] },
  author: { roles: ["author"] },
  limitedSubmit: { roles: ["submit"], rulesets: ["shop"] },
  limitedAuthor: { roles: ["author"], rulesets: ["shop"] },
  grantedSubmit: { roles: ["submit"], rulesets: ["shop"], sources: ["drop/granted.csv"] },
  grantedAuthor: { roles: ["author"], rulesets: ["shop"], sources: [{ connection: "drop", path: "g*.csv" }] },
  otherRuleset: { roles: ["author"], rulesets: ["hr"], sources: ["drop"] },
  reader: { roles: ["read", "triage"] },
  limitedOwner: { roles: ["read", "triage"], owners: ["mine"] },
};

const UNLIMITED = ["submit", "author"];
const GRANTED = [...UNLIMITED, "grantedSubmit", "grantedAuthor"];
const SUBMITTERS = [...GRANTED, "limitedSubmit", "limitedAuthor"];
const AUTHORS = ["author", "limitedAuthor", "grantedAuthor"];

const getSource = (path: string) => ({ connection: "drop", path });
const UPLOAD = { rows: [{ id: 1 }], tables: { prices: [{ id: 1 }] } };
/** For an option that names no data: it must not open a source that is closed without it. */
const buildNeutralCases = (options: object) => [
  [{ ...UPLOAD, ...options }, SUBMITTERS],
  [{ source: getSource("private.csv"), ...options }, UNLIMITED, "refusals only"],
];

/** With "refusals only", the allowed keys are not tried. Version 1 of the ruleset reads `private.csv`. */
export const OPTION_CASES = {
  ruleset: [[{ ruleset: "hr", rows: [{ id: 1 }] }, [...UNLIMITED, "otherRuleset"]]],
  rows: [[UPLOAD, SUBMITTERS]],
  source: [
    [{ source: getSource("./shop.csv") }, SUBMITTERS],
    [{ source: getSource("granted.csv") }, GRANTED],
    ...["private.csv", "*.csv", "prices"].map((path) => [{ source: getSource(path) }, UNLIMITED, "refusals only"]),
    [{ source: getSource("$file.csv"), params: { file: "private" } }, UNLIMITED],
    [{ source: { connection: "warehouse", query: "SELECT 1" } }, ["author"], "refusals only"],
  ],
  tables: [
    [{ ...UPLOAD, tables: { prices: getSource("granted.csv") } }, GRANTED],
    [{ ...UPLOAD, tables: { prices: getSource("private.csv") } }, UNLIMITED],
  ],
  params: [
    [{ params: { day: "2026-03-02" } }, SUBMITTERS],
    [{ params: { file: "granted" } }, GRANTED],
    ...[{ file: "private" }, { day: "*" }, { day: "hr" }].map((params) => [{ params }, UNLIMITED, "refusals only"]),
  ],
  version: [[{ version: 1 }, UNLIMITED]],
  save: [
    [{ ...UPLOAD, dataset: "shop", save: true }, SUBMITTERS],
    [{ ...UPLOAD, dataset: "hr", save: true }, UNLIMITED],
    [{ source: getSource("granted.csv"), save: true, mapping: { tax_id: "id", id: "x" } }, UNLIMITED],
  ],
  output: [
    [{ ...UPLOAD, output: true }, SUBMITTERS],
    [{ output: true }, AUTHORS],
    // Another ruleset marks a column of this file sensitive.
    [{ source: getSource("granted.csv"), output: true }, ["author"]],
  ],
  mapping: [
    ...buildNeutralCases({ mapping: { code: "id" } }),
    [{ source: getSource("granted.csv"), mapping: { tax_id: "id", id: "x" } }, GRANTED],
  ],
  keepHours: buildNeutralCases({ output: true, keepHours: 1 }).slice(0, 1),
  deletedKeys: buildNeutralCases({ deletedKeys: [] }),
  dataset: buildNeutralCases({ dataset: "other" }),
  coverage: buildNeutralCases({ coverage: "full" }),
  asOf: buildNeutralCases({ asOf: "2026-03-02" }),
  tags: buildNeutralCases({ tags: "quick" }),
  include: buildNeutralCases({ include: "rows" }),
  limit: buildNeutralCases({ limit: 1 }),
  track: buildNeutralCases({ track: false }),
  dryRun: buildNeutralCases({ dryRun: true }),
  format: [[{ source: { ...getSource("private.csv"), format: "tsv" } }, UNLIMITED, "refusals only"]],
  charset: [[{ source: { ...getSource("private.csv"), charset: "latin1" } }, UNLIMITED, "refusals only"]],
};
