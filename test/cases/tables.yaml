- name: joins compare by the type of the data's column, and never multiply rows
  ruleset: |
    tables:
      plan: { on: { member: holder }, where: state = 'live', columns: { cap: { type: decimal } } }
    columns: { member: { type: integer }, spent: { type: decimal } }
    rules:
      - { id: capped, assert: spent <= plan.cap }
      - { id: has-plan, assert: plan.holder IS NOT NULL }
  tables:
    plan: |
      holder,state,cap
      001,live,10
      1,ended,99
      2,live,10
      2,live,20
      4,live,lots
  data: |
    member,spent
    1,11
    2,30
    3,30
    4,30
    x,30
  anomalies: { capped: [1], plan.fanout: [2], has-plan: [3], plan.cap.type: [[]], member.type: [5] }
  first: { capped: { values: { spent: "11", plan.cap: "10" } } }
  outcomeCounts: { capped: [0, 1, 4] }

- name: matches counts partners
  ruleset: |
    tables: { rates: { columns: { from_day: { type: date } } } }
    columns: { day: { type: date } }
    rules:
      - { id: some, matches: { table: rates, on: [code] } }
      - { id: none, matches: { table: rates, on: { code: code }, where: kind = 'frozen', max: 0 } }
      - { id: one, matches: { table: rates, on: [code], min: 0, max: 1 } }
      - { id: in-force, matches: { table: rates, on: [code], where: from_day <= data.day } }
      - { id: parent, matches: { table: data, on: { parent: code } } }
  tables:
    rates: |
      code,kind,from_day
      EUR,open,2024-01-01
      EUR,frozen,2025-01-01
      USD,open,2025-01-01
  data: |
    code,day,parent
    EUR,2024-06-01,
    USD,2024-06-01,EUR
    usd ,2025-06-01,GBP
    ,2025-06-01,
  anomalies: { some: [3], none: [1], one: [1], in-force: [2, 3], parent: [3] }
  first: { some: { suggestion: { code: USD } } }
  outcomeCounts: { some: [2, 1, 1] }

- name: an empty table, or one that lacks a column, stops only its own rules
  ruleset: |
    tables: { empty: { on: [id] }, odd: {}, spare: { allow_empty: true } }
    columns: { id: { pattern: '\d' }, nickname: { optional: true, length: 3 } }
    rules:
      - { id: a, assert: empty.id IS NULL }
      - { id: b, matches: { table: odd, on: [id] } }
      - { id: c, matches: { table: spare, on: [id] } }
      - { id: d, needs: [b], assert: id = '1' }
      - { id: e, needs: [nickname.length], assert: id = '1' }
  tables: { empty: "id\n", odd: "other\n1\n", spare: "id\n" }
  data: "id\nx\n"
  anomalies: { empty.empty: [[]], odd.id.present: [[]], id.pattern: [1], c: [1], e: [1] }
  notRun: [nickname.length, a, b, d, empty.fanout]

- name: parameters selected from a table
  ruleset: |
    tables: { rates: { lookup: rates, columns: { since: { type: date }, rate: { type: decimal } } } }
    params:
      rate: { select: rate, from: rates, where: since <= $today, order_by: since desc }
      name: { select: name, from: rates, where: rate = $rate }
      spare: { select: name, from: rates, where: rate > 9, default: none }
      names: { select: name, from: rates, default: [] }
    partition: $name
    columns: { rate: { type: decimal }, name: { in: $names } }
    rules: [{ id: current, assert: rate = $rate AND $spare = 'none' }]
  lookups: { rates: "name,since,rate\nold,2020-01-01,0.1\nnow,2024-01-01,0.20\nnext,2030-01-01,0.3\n" }
  query: { asOf: 2025-01-01 }
  data: "rate,name\n0.2,old\n0.1,new\n"
  anomalies: { current: [2], name.in: [2] }
  run: { partition: now }

- name: an included ruleset keeps its defaults, and a later check replaces its own
  rulesets:
    common: |
      severity: warning
      where: kind <> 'test'
      columns: { age: { type: integer, min: 18, max: 65 } }
      rules: [{ id: named, assert: name IS NOT NULL }]
  ruleset: |
    include: [common]
    columns: { age: { max: 70 } }
  data: |
    kind,name,age
    real,,17
    test,,17
    real,Al,68
    test,Bo,71
  anomalies: { age.min: [1], named: [1], age.max: [4] }
  first: { named: { severity: warning }, age.max: { severity: error } }

- name: an order with its lines
  ruleset: |
    key: [order]
    columns:
      total: { type: decimal }
      email: { path: customer.email, required: true }
    tables:
      items:
        each: items
        columns:
          sku: { required: true, unique: true }
          amount: { type: decimal, min: 0 }
        rules: [{ id: part-of-total, assert: amount <= data.total }]
    rules:
      - { id: adds-up, assert: total = sum(items.amount) }
      - { id: has-lines, assert: count(items) > 0 }
  file: data.ndjson
  data: |
    {"order":1,"total":3,"customer":{"email":"a@b"},"items":[{"sku":"A","amount":1},{"sku":"B","amount":2}]}
    {"order":2,"total":3,"customer":{},"items":[{"sku":"A","amount":4},{"sku":"A","amount":-2},{"amount":-1}]}
    {"order":3,"total":5,"customer":{"email":"a@b"},"items":[]}
    {"order":4,"total":5,"customer":{"email":"a@b"},"items":[{"sku":"A","amount":"x"}]}
  anomalies:
    email.required: [2]
    adds-up: [2, 3]
    has-lines: [3]
    items.sku.unique: [2]
    items.sku.required: [2]
    items.amount.min: [2, 2]
    items.part-of-total: [2]
    items.amount.type: [4]
  first: { items.amount.min: { pointer: /items/1, key: { order: "2" } } }
  outcomeCounts: { items.amount.min: [1, 1, 2], adds-up: [1, 2, 1] }

- name: the position of a column
  ruleset: |
    rules:
      - { id: second, header: { has: b, position: 2 } }
      - { id: first, header: { has: b, position: 1 } }
      - { id: beyond, header: { has: b, position: 3 } }
  data: "a,b\n1,2\n"
  anomalies: { first: [[]], beyond: [[]] }
  first: { first: { message: '"b" should be column 1.' } }

- name: the names and number of the columns
  ruleset: |
    rules:
      - { id: some, header: { has: [B, a], max: 3 } }
      - { id: exact, header: { has: [a, b], only: true } }
      - { id: in-order, header: { has: [c, a], ordered: true } }
      - { id: wide, header: { min: 4 }, message: Too narrow }
  data: "a,b,c\n1,2,3\n"
  anomalies: { exact: [[]], in-order: [[]], wide: [[]] }
  first: { exact: { message: 'The input should not have "c".' }, wide: { message: Too narrow } }

- name: a column that holds a sensitive one, or lies within one, is masked too
  ruleset: |
    columns:
      tax: { path: person.tax, sensitive: true }
      person: { length: 1 }
      name: { path: person.name, length: 1 }
      card: { sensitive: true }
      digits: { path: card.digits, length: 1 }
      visits: { length: 1 }
    tables: { visit: { each: visits, columns: { code: { sensitive: true } } } }
  file: data.json
  data: '[{"person": {"tax": "secret1", "name": "Ann"}, "card": {"digits": "secret2"}, "visits": [{"code": "secret3"}]}]'
  anomalies: { person.length: [1], name.length: [1], digits.length: [1], visits.length: [1] }
  first: { name.length: { values: { name: Ann } } }
  hides: [secret]

- name: a fixed column that overlaps a sensitive one is masked too
  ruleset: |
    input: { format: fixed }
    columns: { tax: { at: [3, 6], sensitive: true }, whole: { at: [1, 8], length: 1 }, kind: { at: [1, 2], length: 1 } }
  data: |
    absecret
  anomalies: { whole.length: [1], kind.length: [1] }
  first: { kind.length: { values: { kind: ab } } }
  hides: [secret]

- name: a column that a query joins to a sensitive one is masked too
  ruleset: |
    columns: { tax: { sensitive: true } }
    tables: { banned: {} }
    rules: [{ id: banned, sql: "SELECT d.id, b.number FROM data d JOIN banned b ON b.number = d.tax" }]
  tables:
    banned: |
      number
      secret
  data: |
    id,tax
    a,secret
  anomalies: { banned: [1] }
  hides: [secret]
