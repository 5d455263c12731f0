title: Orders
description: Fourteen checks, besides types, with two patterns, a unique key and a reference.
key: [order_id]
columns:
  order_id: { type: integer, required: true, unique: true }
  customer: { required: true }
  email: { pattern: '[^@ ]+@[^@ ]+\.[a-z]+' }
  sku: { pattern: 'SK-\d{5}' }
  status: { in: [new, paid, shipped, returned] }
  country: { in: { lookup: countries } }
  qty: { type: integer, min: 1, max: 1000 }
  price: { type: decimal, scale: 2, min: 0 }
  discount: { type: decimal, scale: 2, max: 0.5 }
  ordered: { type: date, min: 2020-01-01 }
  gift: { in: [yes, no] }
  note: { length: { max: 40 } }
