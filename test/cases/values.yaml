- name: whole numbers
  ruleset: "columns: { n: { type: integer, min: -5, max: 99999999999999999999999999999999999998 } }"
  data: |
    id,n
    1,+007
    2,-6
    3,2.0
    4,1e2
    5, 12 
    6,99999999999999999999999999999999999999
    7,100000000000000000000000000000000000000
    8,١٢
    9,-
    10,
  anomalies: { n.min: [2], n.max: [6], n.type: [3, 4, 7, 8, 9] }
  outcomeCounts: { n.type: [4, 5, 1], n.min: [3, 1, 6] }

- name: decimals are never rounded
  ruleset: "columns: { n: { type: decimal, scale: 2, max: 10.005 } }"
  data: |
    id;n
    1;10.00
    2;10.01
    3;1.230000
    4;1.231
    5;125e-2
    6;125e-3
    7;13,42
    8;.
    9;1e-40
    10;0e-40
    11;1.2E1
  anomalies: { n.max: [2, 11], n.type: [4, 6, 7, 8, 9] }
  says: { 4: "scale, or make its type float", 7: input.decimal }

- name: other separators
  ruleset: |
    input: { decimal: ",", thousands: "." }
    columns: { n: { type: decimal, min: 1000 }, count: { type: integer } }
  data: |
    n;count
    1.234,5;12.000
    999,99;1
    1234.5;1.2
    12.34.5,0;1,5
  anomalies: { n.min: [2], n.type: [3, 4], count.type: [3, 4] }

- name: a JSON number ignores the separators, and a JSON string does not
  ruleset: |
    input: { decimal: "," }
    columns: { n: { type: decimal, max: 2 } }
  file: data.json
  data: '[{"n": 1.5}, {"n": "1,5"}, {"n": "1.5"}, {"n": 25e-1}]'
  anomalies: { n.type: [3], n.max: [4] }

- name: floats are finite
  ruleset: "columns: { x: { type: float, max: 1e3 } }"
  data: |
    x
    1e3
    1.1e3
    1e999
    inf
    0x10
    -.5
  anomalies: { x.max: [2], x.type: [3, 4, 5] }

- name: booleans
  ruleset: |
    columns: { ok: { type: boolean } }
    rules: [{ id: is-ok, assert: ok }]
  data: |
    id,ok
    1,YES
    2, n 
    3,t
    4,True
    5,0
  anomalies: { ok.type: [3], is-ok: [[2, 5]] }

- name: spellings of a date
  ruleset: |
    columns: { day: { type: date } }
    rules: [{ id: that-day, assert: "day = '2024-03-05'" }]
  data: |
    id;day
    1;2024-03-05
    2;2024/03/05
    3;5 March 2024
    4;March 5, 2024
    5;05-Mar-2024
    6;Tuesday, 5th March 2024
    7;20240305
    8;2024-03-05 00:00:00
    9;2024-3-5
    10;03/05/2024
    11;2023-02-29
    12;2024-03-05 10:00
    13;infinity
    14;0000-01-01
    15;5 Marble 2024
    16;Mar 15 2024
    17;31 April 2024
  anomalies: { day.type: [10, 11, 12, 13, 14, 15, 17], that-day: [16] }
  says: { 10: "ambiguous: set the column's format" }

- name: a format is exact
  ruleset: |
    columns:
      strict: { type: date, format: "%m/%d/%Y" }
      loose: { type: date, format: "%-m/%-d/%Y", min: 2024-03-05 }
      stamp: { type: timestamp, format: "%d %b %y %I:%M %p %z", max: "2024-03-05T12:00:00Z" }
  data: |
    strict,loose,stamp
    03/05/2024,3/5/2024,05 Mar 24 01:00 PM +0100
    3/5/2024,03/04/2024,05 Mar 24 01:01 PM +01:00
    03/05/24,13/5/2024,05 Mar 24 13:00 PM +0100
  anomalies: { strict.type: [2, 3], loose.min: [2], loose.type: [3], stamp.max: [2], stamp.type: [3] }

- name: timestamps are instants
  ruleset: |
    input: { timezone: America/New_York }
    columns: { seen: { type: timestamp } }
    rules:
      - { id: that-moment, assert: "seen = '2024-07-01T02:30:00Z'" }
      - { id: local-day, assert: "day(seen) = 30 AND hour(seen) = 22 AND CAST(seen AS date) = '2024-06-30'" }
  data: |
    id;seen
    1;2024-06-30 22:30:00
    2;2024-07-01T02:30:00Z
    3;2024-07-01T08:00:00+05:30
    4;2024-07-01 02:30:00+00
    5;June 30, 2024 10:30 PM
    6;20240701T023000Z
    7;2024-06-30T22:30
    8;2024-07-01 02:30:00
    9;2024-06-30T24:00:00
    10;2024-06-30T22:30:00.000001
    11;2024-06-30
  anomalies: { that-moment: [8, 10, 11], local-day: [8, 11], seen.type: [9] }

- name: missing values
  ruleset: |
    key: [id]
    input: { missing: [n/a] }
    columns: { word: { required: true, missing: [null] }, n: { type: integer, required: true } }
  data: "word,n,id\nNA,1,1\nnull,2,2\n n/a ,n/a,3\n\u00a0\t,\u00a0,4\n"
  anomalies: { word.required: [2, 3, 4], n.required: [3, 4] }

- name: text is composed, and its length is in code points
  ruleset: "columns: { name: { in: [Zoë, 👩‍🔬], length: 3, unique: true } }"
  data: "name\nZoe\u0308\n👩‍🔬\nZoë\nZoe\n"
  anomalies: { name.in: [4], name.unique: [[1, 3]] }

- name: a near miss says what differs
  ruleset: |
    columns:
      job: { in: [Pilot, Clerk] }
      code: { pattern: '[A-Z]{2}' }
    rules: [{ id: home, assert: "town = 'Oslo'", message: Not at home }]
  data: |
    job,code,town
    pilot,AB,Oslo
    Clerk ,AB,Oslo
    Pilto,AB,Oslo
    Pilot,ab,Oslo
    Pilot,AB, Oslo
  anomalies: { job.in: [1, 2, 3], code.pattern: [4], home: [5] }
  says: { 1: letter case, 2: blanks, 3: Did you mean "Pilot", 4: letter case, 5: Not at home. Only blanks }
  first: { job.in: { suggestion: { job: Pilot } } }

- name: ignore_case and trim relax comparing
  ruleset: |
    input: { trim: true }
    columns: { code: { ignore_case: true, in: [ab, cd, e, f, g, h, i], unique: true, pattern: '[a-z]+' } }
    rules: [{ id: not-cd, assert: "code <> 'CD' AND NOT starts_with(code, 'X')" }]
  data: "code\n AB\nab \nCd\nxy\n"
  anomalies: { code.unique: [[1, 2]], not-cd: [3, 4], code.in: [4] }

- name: ignoring case, a Greek word may end in either sigma
  ruleset: |
    columns: { street: { ignore_case: true, in: [ΟΔΟΣ], unique: true } }
    rules:
      - { id: equal, assert: "street = 'οδος'" }
      - { id: alike, assert: "plain ILIKE '%ος'" }
  data: "street,plain\nΟΔΟΣ,ΟΔΟΣ\nοδος,οδος\nοδον,οδον\n"
  anomalies: { street.unique: [[1, 2]], street.in: [3], equal: [3], alike: [3] }

- name: a character that cannot be seen is named
  ruleset: "columns: { n: { type: integer } }"
  data: "n\n\u200e5\n5\n\f\n"
  anomalies: { n.type: [1, 3] }
  says: { 1: U+200E, 3: "n is \"\f\"" }

- name: lists and lookups are read by the column's type
  ruleset: |
    params: { banned: [3, 04] }
    columns:
      n: { type: integer, in: { lookup: numbers }, not_in: $banned }
      day: { type: date, format: "%d.%m.%Y", in: { lookup: days } }
  lookups: { numbers: "n\n01\n3\n4\n", days: "day\n2024-03-05\n06.03.2024\n" }
  data: |
    n,day
    1,05.03.2024
    2,06.03.2024
    004,07.03.2024
  anomalies: { n.in: [2], n.not_in: [3], day.in: [3] }

- name: bounds from parameters and the date
  ruleset: |
    params: { most: 10 }
    columns:
      n: { type: decimal, max: $most }
      born: { type: date, max: "$today - INTERVAL '18 years'" }
  query: { asOf: 2026-02-28, param.most: 9.5 }
  data: |
    n,born
    9.5,2008-02-28
    9.6,2008-02-29
  anomalies: { n.max: [2], born.max: [2] }

- name: accounting signs, overpunches and typographic apostrophes
  ruleset: |
    input: { accounting: true, overpunch: true, thousands: "'" }
    columns: { n: { type: decimal, min: -100, max: 100 } }
  data: |
    n
    (99.50)
    1’200-
    −$101
    012J
    010{
    1'200 €
    7-00
    −102
  anomalies: { n.min: [2, 3, 4, 8], n.max: [6], n.type: [7] }

- name: a local time that the clocks skipped is no timestamp
  ruleset: |
    input: { timezone: Europe/Berlin }
    columns: { seen: { type: timestamp, unique: true } }
  data: |
    seen
    2024-03-31 02:30:00
    2024-03-31 03:30:00
    2024-04-01 02:30
  anomalies: { seen.type: [1] }
  says: { 1: skipped }

- name: a time zone that is a fixed offset skips no time
  ruleset: |
    input: { timezone: "+05:30" }
    columns: { seen: { type: timestamp, max: "2024-03-30T21:00:00Z" } }
  data: |
    seen
    2024-03-31 02:30:00
    2024-03-31 02:31:00
  anomalies: { seen.max: [2] }
