- name: times and intervals are read, bounded and compared by value
  ruleset: |
    columns:
      opens: { type: time, min: "08:00", lt: "18:00" }
      wait: { type: interval, gt: 0 seconds, max: 1 day }
      qty: { type: integer, gt: 0 }
  data: |
    opens,wait,qty
    8:00,24:00:00,1
    07:59:30,P1DT1S,0
    6:00 pm,0 min,2
    25:00,90,3
  anomalies:
    { opens.min: [2], opens.lt: [3], opens.type: [4], wait.max: [2], wait.gt: [3], wait.type: [4], qty.gt: [2] }
  first:
    opens.min: { message: "opens is 07:59:30, before the earliest time, 08:00." }
    qty.gt: { message: "qty is 0, which is not above 0." }

- name: a message shows expressions, and masks those that read a sensitive column
  ruleset: |
    columns:
      net: { type: decimal, scale: 2 }
      gross: { type: decimal, scale: 2 }
      card: { sensitive: true }
    rules:
      - id: markup
        assert: gross <= 2 * net
        message: "{unit-name} adds {gross-net}, or {round(100 * gross / net)}%, for {right(card, 4)} {length(card) + count(*) OVER ()}."
      - { id: total, aggregate: sum(gross) < 50, message: "The total is over by {sum(gross) - 50}, on {count(card)} cards." }
  data: |
    net,gross,card,unit-name
    10.25,12.00,4111111111111111,north
    10.25,40.50,5500000000000004,south
  anomalies: { markup: [2], total: [[]] }
  first:
    markup: { message: "south adds 30.25, or 395%, for ••••• •••••." }
    total: { message: "The total is over by 2.5, on 2 cards." }

- name: a cast that would round fails its row and suggests round
  ruleset: |
    columns: { amount: { type: decimal } }
    rules: [{ id: whole, assert: "amount::integer > 0" }]
  data: |
    amount
    2.0
    2.5
  anomalies: { whole: [2] }
  first: { whole: { reason: a cast in it would have to round a number. Use round() before the cast } }

- name: a subquery in assert reads another table and its own row
  ruleset: |
    tables: { limits: { columns: { most: { type: integer } } } }
    columns: { amount: { type: integer } }
    rules:
      - { id: known, assert: region IN (SELECT name FROM limits) }
      - { id: within, assert: amount <= (SELECT max(most) FROM limits WHERE name = data.region) }
  tables:
    limits: |
      name,most
      north,10
      south,20
  data: |
    region,amount
    north,15
    south,15
    west,1
  anomalies: { known: [3], within: [1] }
