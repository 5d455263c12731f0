- name: every function means what the manual says
  ruleset: |
    params: { rate: 0.25, flag: true, since: 2024-01-01, word: "007" }
    columns:
      n: { type: integer }
      d: { type: decimal }
      f: { type: float }
      day: { type: date }
      seen: { type: timestamp }
    rules:
      - { id: a, assert: "substr(t, 2, 3) = 'ëll' AND substring(t FROM 2 FOR 1) = 'ë' AND left(t, 2) = 'Hë' AND right(t, 1) = 'd' AND length(t) = 11" }
      - { id: b, assert: "upper(t) = 'HËLLO WORLD' AND lower(t) LIKE 'h_llo%' AND t ILIKE 'HËLLO%' AND t NOT LIKE 'x%' AND '5%' LIKE '5!%' ESCAPE '!'" }
      - { id: c, assert: "trim(' a ') = 'a' AND ltrim('xxa', 'x') = 'a' AND rtrim('a ') = 'a' AND replace(t, 'l', '') = 'Hëo word' AND lpad('7', 3, '0') = $word" }
      - { id: d, assert: "split_part(t, ' ', 2) = 'world' AND strpos(t, 'w') = 7 AND position('w' IN t) = 7 AND contains(t, 'o w') AND ends_with(t, 'ld')" }
      - { id: e, assert: "regexp_matches(t, 'l+o') AND NOT regexp_full_match(t, 'l+o') AND regexp_extract(t, '(w.)', 1) = 'wo' AND regexp_replace(t, 'l', '') = 'Hëo word'" }
      - { id: f, assert: "t || '!' || n = 'Hëllo world!-7' AND concat(t, none, d) = 'Hëllo world2.5' AND (t || none) IS NULL AND coalesce(none, 'x') = 'x'" }
      - { id: g, assert: "abs(n) = 7 AND sign(n) = -1 AND n % 3 = -1 AND mod(d, 2) = 0.5 AND -n = 7 AND n / 2 = -3.5 AND d * $rate = 0.625 AND n + d = -4.5" }
      - { id: h, assert: "round(d) = 3 AND round(-d) = -3 AND round(d * 0.5, 1) = 1.3 AND floor(-d) = -3 AND ceil(d) = 3 AND round(n, -1) = -10 AND round(f, 1) = 0.3" }
      - { id: i, assert: "power(2, 10) = 1024 AND sqrt(f) = 0.5 AND ln(exp(0)) = 0 AND log10(100) = 2 AND greatest(n, d, 1) = 2.5 AND least(n, d) = -7" }
      - { id: j, assert: "year(day) = 2024 AND quarter(day) = 1 AND month(day) = 1 AND day(day) = 31 AND isodow(day) = 3 AND extract(dow FROM day) = 3 AND week(day) = 5 AND dayofyear(day) = 31" }
      - { id: k, assert: "day + 1 = '2024-02-01' AND day + INTERVAL '1' MONTH = DATE '2024-02-29' AND day - $since = 30 AND last_day(day + 1) = make_date(2024, 2, 29)" }
      - { id: l, assert: "date_trunc('month', day) = $since AND date_diff('year', DATE '2023-12-31', day) = 1 AND date_sub('year', DATE '2023-12-31', day) = 0" }
      - { id: m, assert: "seen - INTERVAL '90 minutes' = TIMESTAMP '2024-01-31 09:00:15' AND seen > day AND seen - day < INTERVAL '11 hours' AND minute(seen) = 30 AND second(seen) = 15" }
      - { id: n, assert: "CAST('12' || '3' AS integer) = 123 AND TRY_CAST(t AS integer) IS NULL AND CAST(d AS text) = '2.5' AND CAST(day AS text) = '2024-01-31' AND CAST(n > 0 AS integer) = 0" }
      - { id: o, assert: "CASE n WHEN -7 THEN true ELSE false END AND if(n > 0, 1, 2.5) = d AND nullif(n, -7) IS NULL AND n BETWEEN -7 AND d AND n IN (1, -7) AND d IN (n, 2.50) AND $flag" }
      - { id: p, assert: "none IS DISTINCT FROM t AND none IS NOT DISTINCT FROM NULL AND (n > 0) IS NOT TRUE AND current_date = $today AND $now > seen" }
      - { id: q, assert: "json_valid('[1]') AND NOT json_valid(t) AND luhn_valid('4111 1111 1111 1111') AND NOT luhn_valid('4111111111111112') AND iban_valid('GB82 WEST 1234 5698 7654 32') AND NOT iban_valid('GB82WEST12345698765433')" }
  data: |
    t,none,n,d,f,day,seen
    Hëllo world,,-7,2.5,0.25,2024-01-31,2024-01-31T10:30:15Z
  anomalies: {}
  skips: none

- name: a value that cannot be worked out fails its row, however it is wrapped
  ruleset: |
    columns: { a: { type: integer }, b: { type: integer } }
    rules:
      - { id: plain, assert: a / b > 0 }
      - { id: hidden, assert: "coalesce(a / b, 1) > 0" }
      - { id: asked, assert: a % b IS NOT NULL OR b IS NULL }
      - { id: guarded, assert: b = 0 OR a / b > 0 }
      - { id: chosen, assert: CASE WHEN b = 0 THEN true ELSE a / b > 0 END }
      - { id: nulled, assert: "a / nullif(b, 0) > 0" }
      - { id: gated, when: a / b > 1, assert: a > 0 }
      - { id: product, assert: a * a > 0 }
      - { id: root, assert: sqrt(b - 1) >= 0 }
  data: |
    a,b
    4,2
    4,0
    4,
    99999999999999999999999,1
  anomalies: { plain: [2], hidden: [2, 4], asked: [2], gated: [2], product: [4], root: [2] }
  says: { 4: overflow }
  first: { plain: { reason: it leads to a division by zero } }

- name: numbers of different scales compare exactly
  ruleset: |
    columns: { whole: { type: integer }, fine: { type: decimal } }
    rules: [{ id: larger, assert: whole > fine }]
  data: |
    whole,fine
    10000000000000000000000000000000000,1.5
    -10000000000000000000000000000000000,1.5
    700000000000000001,700000000000000000.999999999
    700000000000000000,700000000000000000.000000001
  anomalies: { larger: [2, 4] }

- name: windows see the rows that the rule sees, in their order
  ruleset: |
    columns: { reading: { type: integer } }
    rules:
      - { id: rising, when: meter <> 'off', assert: reading >= lag(reading) OVER (PARTITION BY meter) }
      - { id: running, assert: "sum(reading) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) < 20" }
      - { id: share, when: meter = 'b', assert: reading * 2 <= sum(reading) OVER () }
  data: |
    id,meter,reading
    1,a,5
    2,b,9
    3,a,x
    4,a,4
    5,off,17
    6,b,10
  anomalies: { reading.type: [3], rising: [4], running: [5, 6], share: [6] }
  outcomeCounts: { rising: [1, 1, 4] }

- name: else takes the rows where the condition is unknown, but not those of the wrong type
  ruleset: |
    columns: { age: { type: integer } }
    rules:
      - id: by-age
        when: age >= 18
        severity: warning
        rules: [{ id: adult, assert: ticket = 'full' }]
        else: [{ id: other, assert: ticket = 'half', severity: info }]
      - { id: after, needs: [by-age], assert: ticket <> 'none' }
  data: |
    age,ticket
    30,half
    ,full
    old,none
    9,none
  verdict: fail
  anomalies: { adult: [1], other: [2, 4], age.type: [3], after: [3] }
  first: { adult: { severity: warning }, other: { severity: info } }

- name: the scope reports what it cannot read
  ruleset: |
    where: 10 / level > 1
    columns: { level: { type: integer }, name: { required: true } }
  data: |
    level,name
    1,
    20,
    high,
    0,
  anomalies: { name.required: [1], level.type: [3], dataset.where: [4] }
  outcomeCounts: { name.required: [0, 1, 3] }

- name: enabled and tags choose rules
  ruleset: |
    params: { season: spring }
    columns: { n: { type: integer }, other: { type: integer }, code: { required: true } }
    rules:
      - { id: spring, enabled: $season = 'spring', tags: [a], assert: n < 0 }
      - { id: autumn, enabled: $season = 'autumn', tags: [a], needs: [code.required], assert: n < 0 }
      - { id: untagged, assert: n < 0 }
  query: { param.season: autumn, tags: a }
  data: |
    n,other,code
    1,x,c
    y,1,c
    2,1,
  anomalies: { autumn: [1], n.type: [2] }
  notRun: [other.type, code.required, spring, untagged]

- name: options of a rule
  ruleset: |
    key: [id]
    owner: office
    link: https://records.example/people/{id}?of={name}
    params: { limit: 3 }
    columns: { n: { type: integer } }
    rules:
      - id: small
        assert: n <= $limit
        message: "{name} has {n}, {{over}} {$limit}"
        evidence: [name]
        owner_by: team
        fix: { n: "least(n, $limit)" }
        tolerance: 1
  data: |
    id,name,n,team
    a/1,Al & Bo,04,red
    2,Cy,1,blue
  verdict: warn
  anomalies: { small: [1] }
  first:
    small:
      message: Al & Bo has 04, {over} 3
      owner: red
      key: { id: a/1 }
      values: { n: "04", name: Al & Bo }
      suggestion: { n: "3" }
      link: https://records.example/people/a%2F1?of=Al%20%26%20Bo

- name: quotes and SQL in names and values stay text
  ruleset: |
    params: { p: "x'); DROP TABLE data; --" }
    columns:
      "it's \"_1\" AS _c0": { in: ["'", "_row", "a''b", "\\", "1", "2", "3"] }
    rules: [{ id: same, assert: note = $p }]
  data: |
    "it's ""_1"" AS _c0",note
    ',x'); DROP TABLE data; --
    a'b,x
  anomalies: { 'it''s "_1" AS _c0.in': [2], same: [2] }

- name: sensitive values stay hidden, and so does what is made from them
  ruleset: |
    key: [tax]
    tables: { banned: { on: { tax: number } } }
    columns:
      tax: { sensitive: true, template: "%3i-%4i", parts: [area, serial], in: [111-2222, 333-4444, 555-6666] }
    rules:
      - { id: low-area, assert: area < 300, fix: { note: tax } }
      - { id: not-banned, assert: banned.number IS NULL, message: "{banned.number} is banned" }
      - { id: not-own, assert: tax <> spouse }
      - { id: largest, aggregate: max(serial) < 10 }
      - { id: queried, sql: "SELECT x FROM (SELECT lower(tax) AS x FROM data) WHERE x LIKE '3%'" }
  tables: { banned: "number\n555-6666\n" }
  data: |
    tax,spouse,note
    111-2222,111-2222,
    333-4444,,
    555-6666,,
    777-88x8,,
  anomalies:
    { low-area: [2, 3], not-banned: [3], not-own: [1], largest: [[]], queried: [2], tax.template: [4], tax.in: [4] }
  hides: ["111", "2222", "333", "4444", "555", "6666", "777"]

- name: JSON is strict, a short year has no day 366, and an offset is under a day
  ruleset: |
    columns:
      day: { type: date, format: "%Y %j" }
      at: { type: timestamp, format: "%Y-%m-%d %z" }
    rules: [{ id: json, assert: json_valid(body) }]
  data: |
    day,at,body
    2024 366,2024-01-01 +23,"[""nan,]"",1]"
    2023 366,2024-01-01 +99,NaN
    2023 365,2024-01-01 -05:30,"[1,]"
  anomalies: { day.type: [2], at.type: [2], json: [2, 3] }

- name: concat_ws passes over missing values, and trunc goes toward zero
  ruleset: |
    columns: { n: { type: decimal }, whole: { type: integer } }
    rules:
      - { id: joined, assert: "concat_ws(', ', a, b, whole) = joined" }
      - { id: cut, assert: trunc(n) = whole }
  data: |
    a,b,n,whole,joined
    x,y,1.9,1,"x, y, 1"
    ,y,-1.9,-1,"y, -1"
    x,,-1.1,-2,"x, , -2"
  anomalies: { joined: [3], cut: [3] }

- name: a group that starts with an optional class is a group
  ruleset: |
    rules:
      - id: swapped
        assert: regexp_replace(a, '(\d?)-([a-z]?)', '\2\1') = 'x1'
  data: "a\n1-x\n2-x\n"
  anomalies: { swapped: [2] }
