title: Payments
description: A text key, a quoted column, a date format, a lookup of 5,000 integers and three rules over several columns.
key: [reference]
columns:
  reference: { required: true, unique: true, pattern: 'PAY-\d{9}' }
  payee: { required: true, length: { max: 60 } }
  branch: { type: integer, in: { lookup: branches } }
  currency: { in: [USD, EUR, GBP, JPY, CHF, CAD, AUD, SEK] }
  net: { type: decimal, scale: 2, min: 0 }
  tax: { type: decimal, scale: 2 }
  gross: { type: decimal, scale: 2 }
  issued: { type: date, format: "%d/%m/%Y", required: true }
  due: { type: date }
  settled: { type: boolean }
  settled_at: { type: timestamp }
rules:
  - { id: adds-up, assert: net + tax = gross }
  - { id: due-after-issue, assert: due >= issued }
  - { id: settled-has-time, when: settled, assert: settled_at IS NOT NULL }
