- name: a rule that evaluated no row has not passed
  ruleset: |
    columns: { age: { type: integer, min: 0 }, bonus: { type: decimal, max: 5 } }
    rules:
      - { id: pilots, when: job = 'Pilot', assert: age <= 65 }
      - { id: one-each, when: job = 'Pilot', grain: [age] }
      - { id: query, when: job = 'Pilot', sql: SELECT age FROM data WHERE age > 65 }
      - { id: some, when: job = 'Pilot', aggregate: count(*) > 0 }
      - { id: few, when: job = 'Pilot', aggregate: count(*) < 5 }
      - { id: ratio, when: job = 'Pilot', aggregate: count_if(age > 60) / count(*) < 0.5 }
      - { id: oldest, when: job = 'Pilot', aggregate: max(age) < 65 }
      - { id: total, aggregate: sum(bonus) < 9 }
      - { id: total-if-any, aggregate: sum(bonus) < 9, missing: skip }
      - { id: by-job, aggregate: sum(bonus) < 9, by: [job] }
      - { id: by-job-if-any, aggregate: sum(bonus) < 9, by: [job], missing: skip }
      - { id: steady, aggregate: "count(*) >= coalesce(previous(count(*)), 0)" }
      - { id: steady-by-job, aggregate: count(*) >= previous(count(*)), by: [job] }
  data: |
    job,age,bonus
    Clerk,70,
    Guard,30,
  anomalies: { some: [[]], total: [[]], by-job: [1, 2] }
  statuses:
    age.min: passed
    bonus.max: not_evaluated
    pilots: not_evaluated
    one-each: not_evaluated
    query: not_evaluated
    few: passed
    ratio: not_evaluated
    oldest: not_evaluated
    total-if-any: not_evaluated
    by-job-if-any: not_evaluated
    steady: not_evaluated
    steady-by-job: not_evaluated

- name: missing text is the empty string in a test for emptiness
  ruleset: |
    rules:
      - { id: differs, assert: "'' != lower(trim(first))" }
      - { id: negated, assert: NOT first = '' }
      - { id: above, assert: first > '' }
      - { id: listed, assert: "first NOT IN ('', 'n/a')" }
      - { id: distinct, assert: first IS DISTINCT FROM '' }
      - { id: unlike, assert: first NOT LIKE '' }
      - { id: length, assert: length(trim(first)) >= 1 }
      - { id: mirrored, assert: 0 < length(first) }
      - { id: between, assert: length(first) BETWEEN 1 AND 9 }
      - { id: longer, assert: length(first) > 1 }
      - { id: joined, assert: trim(first || last) <> '' }
      - { id: summed, assert: length(first) + length(last) > 0 }
      - { id: either, assert: "coalesce(first, last) <> ''" }
      - { id: condition, when: first = '', assert: last IS NOT NULL }
      - { id: counted, aggregate: count_if(first = '') = 2 }
      - { id: query, sql: "SELECT id FROM data WHERE first IN ('', 'n/a')" }
  data: |
    id,first,last
    1,Ada,
    2,,King
    3,"  ",
  anomalies:
    differs: [2, 3]
    negated: [2, 3]
    above: [2, 3]
    listed: [2, 3]
    distinct: [2, 3]
    unlike: [2, 3]
    length: [2, 3]
    mirrored: [2, 3]
    between: [2, 3]
    joined: [3]
    summed: [3]
    either: [3]
    condition: [3]
    query: [2, 3]

- name: a missing value in a subquery does not disable NOT IN
  ruleset: |
    rules:
      - { id: orphan, sql: SELECT id FROM data WHERE id NOT IN (SELECT parent FROM data) }
      - { id: unknown-parent, sql: SELECT id FROM data WHERE NOT (parent IN (SELECT id FROM data)) }
  data: |
    id,parent
    a,
    b,a
    c,x
  anomalies: { orphan: [2, 3], unknown-parent: [3] }

- name: division of exact numbers is exact to 18 decimals
  ruleset: |
    columns:
      a: { type: decimal }
      b: { type: decimal }
      quotient: { type: decimal, scale: 18 }
    rules:
      - { id: quotient, assert: a / b = quotient }
      - { id: positive, assert: a / b > 0 }
      - { id: shifted, assert: abs(a / b - quotient) < 0.000001 }
      - { id: product, when: abs(a) < 9, assert: "round(a / b * b, 9) = a" }
      - { id: sum, when: a = 0.3, assert: a / 3 + a / 1.5 = a }
      - { id: discount, when: a = 0.3, assert: a * (1 - b / 100) * (b / 3) = 0.291 }
      - { id: total, when: a = 0.3, aggregate: sum(a) / count(*) * sum(b / 2) = 0.45 }
  data: |
    a,b,quotient
    0.30,3,0.1
    2,-3,-0.666666666666666667
    9007199254740993,1,9007199254740993
    -20000000000000000000,3,-6666666666666666666.666666666666666667
    1,3000000000000000000000,0
    1,0,0
    99999999999999999999,0.1,0
    1,3,0.3333333333333333
    ,3,1
  anomalies: { quotient: [5, 6, 7, 8], product: [5, 6], positive: [2, 4, 6], shifted: [6, 7] }
  says: { 6: division by zero, 7: overflows }
