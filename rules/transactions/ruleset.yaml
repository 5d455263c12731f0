title: Transactions
description: The grain of a table, to stop a load that would count a payment twice.
owner: finance
key: [account, booked, sequence]
columns:
  account:  { required: true }
  booked:   { type: date, required: true, max: $today }
  sequence: { type: integer, required: true, min: 1 }
  amount:   { type: decimal, scale: 2, required: true }
  currency: { pattern: '[A-Z]{3}' }
rules:
  - id: one-row-a-transaction
    grain: [account, booked, sequence]
    evidence: [amount]
  - id: one-currency-an-account
    determines: { from: [account], to: [currency] }
    flag: minority
