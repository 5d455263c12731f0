title: Delivery lines
description: Templates point at the character that does not fit, and hand their typed parts to other rules.
owner: warehouse
input: { format: fixed }
columns:
  shipped: { at: [1, 11], template: "%d-%b-%Y" }
  line:    { at: [13, 21], template: "%3ix %8s @%6.2f", parts: [crates, goods, price] }
rules:
  - id: within-budget
    assert: crates * price <= 500
    message: "{crates} crates of {goods} at {price} pass the budget of 500."
