- name: undeclared cells that are both numbers or both ISO times are ordered by value
  isTextFormatOnly: true
  ruleset: |
    rules:
      - { id: compared, assert: low < high }
      - { id: between, assert: trim(low) BETWEEN low AND high AND low <> high }
      - { id: extremes, assert: "least(low, high) = low AND greatest(high, low) = high" }
      - { id: as-text, when: id = '1', assert: CAST(low AS text) > CAST(high AS text) }
      - { id: query, sql: "SELECT id FROM (SELECT id, low AS a, high AS b FROM data) pairs WHERE a >= b" }
  data: |
    id,low,high
    1,9,10
    2,100,20
    3,-10,-9.5
    4,-1.25e1,-12.4
    5, 0.09,.1
    6,12345678901234567890123456789012345678901,12345678901234567890123456789012345678902
    7,-0.001,0
    8,9:30,10:00
    9,2024-03-05T12:00:00+02:00,2024-03-05 11:00
    10,2024-03-05 10:00:00,2024-03-05T10:00:00.5Z
    11,apple,pear
    12,2024-03,2024-03-01
    13,-1.2,-1.23
  anomalies: { compared: [2, 13], between: [2, 13], extremes: [2, 13], query: [2, 13] }

- name: aggregates, windows, queries and parameters order undeclared numbers by value
  isTextFormatOnly: true
  ruleset: |
    tables: { rates: {} }
    params:
      limit: 50
      latest: { select: name, from: rates, order_by: version desc }
    rules:
      - { id: range, aggregate: "min(step) = '-3' AND max(step) = '100' AND quantile_disc(step, 0.5) = '9' AND min(step) < max(step)" }
      - { id: rising, assert: "name > lag(name) OVER (ORDER BY step)" }
      - { id: largest, assert: "step < max(step) OVER ()" }
      - { id: limited, assert: step <= $limit }
      - { id: top, sql: SELECT name FROM data ORDER BY step DESC LIMIT 1 }
      - { id: above, sql: SELECT name FROM data WHERE step >= (SELECT max(step) FROM data) }
      - { id: chosen, assert: $latest = 'ten' }
  tables:
    rates: |
      version,name
      9,nine
      10,ten
  data: |
    step,name
    10,c
    9,b
    100,d
    -3,a
  anomalies: { largest: [3], limited: [3], top: [3], above: [3] }

- name: undeclared numbers are ordered with the input's separators, and declared text by code point
  isTextFormatOnly: true
  ruleset: |
    input: { decimal: ",", thousands: "." }
    columns: { code: { type: text } }
    rules:
      - { id: amounts, assert: low < high }
      - { id: codes, assert: code < '2' }
  data: |
    low;high;code
    9,5;10,25;10
    1.200;999;3
  anomalies: { amounts: [2], codes: [2] }

- name: a key of the data that may be another spelling warns, in a self-join too
  ruleset: |
    columns: { id: { type: integer } }
    tables: { banned: { columns: { number: { type: integer } } } }
    rules:
      - { id: leaf, matches: { table: data, on: { id: parent }, max: 0 } }
      - { id: allowed, matches: { table: banned, on: { account: number }, max: 0 } }
  tables:
    banned: |
      number
      2002
  data: |
    id,parent,account
    1001,,"2,002"
    1002,"1,001",none
    1003,1002.0,2002
  anomalies: { leaf: [2], allowed: [3], parent.type: [[]], account.type: [[]] }
  first: { account.type: { severity: warning } }

- name: a query groups by a quotient, and uses it in other expressions
  ruleset: |
    columns: { a: { type: integer }, b: { type: integer }, c: { type: decimal } }
    rules:
      - { id: ratio, sql: "SELECT a / b AS ratio, count(*) AS n FROM data GROUP BY a / b HAVING a / b > 0.1" }
      - { id: scaled, sql: "SELECT round(c / b * 100) AS percent FROM data GROUP BY c / b HAVING c / b + 1 > 1.1 ORDER BY c / b LIMIT 5" }
      - { id: sum, sql: "SELECT a + b AS total FROM data GROUP BY a + b HAVING a + b > 20" }
  data: |
    a,b,c
    1,2,1.0
    2,4,2.0
    1,20,1.0
  anomalies: { ratio: [[]], scaled: [[]], sum: [[]] }

- name: a join converts either key, and warns of a partner key that may be another spelling
  ruleset: |
    columns: { account: { type: integer }, day: { type: date } }
    tables:
      accounts: {}
      typed: { columns: { number: { type: integer } } }
      closed: {}
    rules:
      - { id: known, matches: { table: accounts, on: { account: number } } }
      - { id: reversed, matches: { table: typed, on: { reference: number } } }
      - { id: open, matches: { table: closed, on: { account: number }, max: 0 } }
      - { id: working, matches: { table: closed, on: { day: day }, max: 0 } }
  tables:
    accounts: |
      number
      101.00
      1.02e2
      103.5
      TOTAL
    typed: |
      number
      101
      102
    closed: |
      number,day
      "1,001",03/05/2024
  data: |
    account,reference,day
    101,101.0,2024-03-05
    102,102,2024-03-05
    103,x,2024-03-05
  anomalies: { known: [3], reversed: [3], closed.number.type: [[]], closed.day.type: [[]] }
  first: { closed.number.type: { severity: warning } }
