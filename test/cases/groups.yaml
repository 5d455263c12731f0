- name: a grain compares typed values, and only rows that the rule sees
  ruleset: |
    key: [id]
    columns: { n: { type: decimal } }
    rules: [{ id: once, when: live = 'y', grain: [n, tag] }]
  data: |
    id,n,tag,live
    a,1.0,,y
    b,1,,y
    c,1,,n
    d,x,,y
    e,x,,y
    f,2,p,y
    g,01.00,,y
  anomalies: { once: [[1, 2, 7]], n.type: [4, 5] }
  outcomeCounts: { once: [1, 3, 3] }
  says: { 1: in 3 rows }

- name: rows with one key are one anomaly
  ruleset: |
    key: [id]
    columns: { id: { type: integer }, n: { type: integer, min: 0 } }
  data: |
    id,n
    7,-1
    8,-1
    07,-2
  anomalies: { n.min: [[1, 3], 2] }

- name: determines
  ruleset: |
    rules:
      - { id: whole, determines: { from: [zip], to: [town] } }
      - { id: known, determines: { from: zip, to: town }, missing: skip }
      - { id: odd, determines: { from: [zip], to: [town] }, flag: minority, evidence: [id] }
  data: |
    id,zip,town
    1,10,Ely
    2,10,Ely
    3,10,Eli
    4,20,Rye
    5,20,
    6,,Ayr
    7,,Wem
    8,30,Hay
  anomalies: { whole: [[1, 2, 3], [4, 5]], known: [[1, 2, 3]], odd: [3, 4, 5] }
  first: { odd: { suggestion: { town: Ely } } }
  outcomeCounts: { odd: [3, 3, 2] }

- name: a tie in a group spares the value that is more common in the table
  ruleset: |
    rules:
      - { id: odd, determines: { from: zip, to: state }, flag: minority }
  data: "zip,state\n10,XL\n10,AL\n20,AL\n30,NY\n30,NJ\n"
  anomalies: { odd: [1, 4, 5] }
  says: { 1: No value is more common }

- name: aggregates of the table and of groups
  ruleset: |
    columns: { amount: { type: decimal } }
    rules:
      - { id: balanced, aggregate: sum(amount) = 0, by: [entry] }
      - { id: few, aggregate: count(*) < 3 }
      - { id: filtered, aggregate: "count(*) FILTER (WHERE amount < 0) = 2 AND count(DISTINCT entry) = 2 AND count_if(amount > 0) = 2" }
      - { id: spread, aggregate: "median(amount) = 0 AND quantile_disc(amount, 0.5) = -0.1 AND abs(avg(amount) - 0.25) < 1e-9 AND stddev(amount) > 0 AND bool_and(amount < 9) AND min(entry) = 'a'" }
      - { id: unknown, when: entry = 'z', aggregate: max(amount) > 0 }
      - { id: demanded, when: entry = 'z', aggregate: max(amount) > 0, missing: fail }
      - { id: ratio, aggregate: count(*) / count_if(amount > 99) < 5 }
      - { id: after, needs: [few], assert: amount > 100 }
      - { id: first-run, aggregate: count(*) > previous(count(*)) }
  data: |
    entry,amount
    a,0.1
    b,5
    a,-0.1
    b,-4
    ,oops
  anomalies: { balanced: [[2, 4]], few: [[]], demanded: [[]], ratio: [[]], amount.type: [5], after: [] }
  outcomeCounts:
    {
      balanced: [2, 2, 1],
      few: [0, 5, 0],
      filtered: [4, 0, 1],
      unknown: [0, 0, 5],
      first-run: [0, 0, 5],
      after: [0, 0, 5],
    }
  says: { 2: entry is "b" and sum(amount) is 1 }

- name: an input that may be empty still has its aggregates checked
  ruleset: |
    input: { allow_empty: true }
    rules: [{ id: some, aggregate: count(*) > 0, tolerance: 5 }, { id: row, assert: a = 'x' }]
  data: "a\n"
  verdict: fail
  anomalies: { some: [[]] }

- name: a query's rows are traced to the data
  ruleset: |
    key: [id]
    tables: { stock: { columns: { left_over: { type: integer } } } }
    columns: { qty: { type: integer }, price: { type: decimal } }
    rules:
      - { id: starred, sql: SELECT * FROM data WHERE qty > 4 }
      - id: joined
        sql: SELECT d.id, s.left_over FROM data d JOIN stock s USING (sku) WHERE d.qty > s.left_over
        message: "{id} wants {qty}, and {left_over} are left"
      - { id: grouped, sql: "SELECT sku, sum(qty) AS total FROM data GROUP BY sku HAVING total > 5" }
      - { id: by-key, sql: "SELECT id FROM data GROUP BY 1 HAVING count(*) > 1" }
      - { id: absent, sql: "SELECT id FROM data d WHERE NOT EXISTS (SELECT 1 FROM stock WHERE stock.sku = d.sku)" }
      - id: named
        sql: >
          WITH ranked AS (SELECT *, row_number() OVER (PARTITION BY sku ORDER BY qty DESC) AS place FROM data)
          SELECT id, note FROM ranked WHERE place > 1 AND qty < (SELECT avg(qty) FROM data)
      - { id: unsold, sql: SELECT sku FROM stock EXCEPT SELECT sku FROM data }
      - { id: listed, sql: "SELECT id FROM data WHERE sku IN (SELECT sku FROM stock WHERE left_over = 2) ORDER BY qty LIMIT 1" }
      - { id: dividing, sql: SELECT id FROM data WHERE price / qty > 100 }
  tables: { stock: "sku,left_over\nA,2\nB,9\nD,1\n" }
  data: |
    id,sku,qty,price,note
    1,A,5,1,
    2,A,1,1,
    3,B,0,1,
    3,C,2,1,
    5,C,many,1,
  anomalies:
    qty.type: [5]
    starred: [1]
    joined: [1]
    grouped: [[]]
    by-key: [[3, 4]]
    absent: [4, 5]
    named: [2]
    unsold: [[]]
    listed: [2]
    dividing: [3]
  first:
    joined: { message: "1 wants 5, and 2 are left", key: { id: "1" } }
    grouped: { values: { sku: A, total: "6" } }
  outcomeCounts: { starred: [3, 1, 1] }

- name: a query that cannot finish is an anomaly, and the other rules still run
  ruleset: |
    columns: { n: { type: integer, max: 1 } }
    rules:
      - { id: several, sql: SELECT n FROM data WHERE n = (SELECT n FROM data) }
      - { id: inner, sql: SELECT x FROM (SELECT 1 / n AS x FROM data) WHERE x > 9 }
  data: "n\n0\n2\n"
  anomalies: { several: [[]], inner: [[]], n.max: [2] }

- name: figures, windows and subqueries take part in arithmetic
  ruleset: |
    key: [id]
    columns: { debit: { type: integer }, credit: { type: decimal }, day: { type: date }, noted: { type: text } }
    rules:
      - { id: balanced, aggregate: sum(debit) - sum(credit) = 0 }
      - { id: unbalanced, aggregate: "round(sum(debit) - sum(credit), 1) <> 0", message: Even. }
      - { id: curved, aggregate: sqrt(avg(debit) * 2) = 2 AND max(day) + 1 = min(day) + INTERVAL '3 days' }
      - { id: rooted, aggregate: sqrt(0 - sum(debit)) > 0 }
      - { id: grouped, sql: SELECT id FROM data GROUP BY id HAVING sum(debit) * sum(credit) > 5 }
      - { id: windowed, sql: "SELECT id FROM (SELECT id, debit * sum(debit) OVER () AS n FROM data) t WHERE n = 4" }
      - { id: scalar, sql: SELECT id FROM data d WHERE debit + (SELECT max(debit) FROM data WHERE day < d.day) = 4 }
      - { id: read, sql: "SELECT id FROM data d WHERE CAST((SELECT max(noted) FROM data WHERE id = d.id) AS date) > day" }
  data: |
    id,debit,credit,day,noted
    a,1,1.5,2026-01-01,2 Jan 2026
    b,3,2.5,2026-01-03,2 Jan 2026
  anomalies: { unbalanced: [[]], rooted: [[]], grouped: [2], windowed: [1], scalar: [2], read: [1] }
