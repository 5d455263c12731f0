- name: parts without a width run to the next literal
  ruleset: |
    columns: { code: { template: "%s: %i/%.1f%%", parts: [name, count, share] } }
    rules: [{ id: small, assert: count * share < 100 AND name <> 'x' }]
  data: |
    code
    nuts: 12/2.5%
    nuts: 120/2.5%
    nuts:12/2.5%
    nuts: 1 2/2.5%
    nuts: 12/2.55%
    nuts: 12/2.5% more
    nuts: 12/2.5
    : 1/1.0%
  anomalies: { small: [2], code.template: [3, 4, 5, 6, 7, 8] }
  positions: { code.template: [6, 7, 10, 14, 13, 1] }

- name: the parts make a real date
  ruleset: |
    columns:
      when: { template: "%A %e %B %Y, %H:%M", locale: de }
  data: |
    id;when
    1;Donnerstag 29 Februar 2024, 23:59
    2;Freitag  1 März 2024, 00:00
    3;Mittwoch 29 Februar 2023, 10:00
    4;Montag 01 März 2024, 10:00
    5;Freitag  1 March 2024, 10:00
    6;Freitag  1 März 2024, 24:00
  anomalies: { when.template: [3, 4, 5, 6] }
  positions: { when.template: [10, 1, 12, 23] }

- name: named formats, nested or with check digits
  templates:
    stamp: 'template: "%Y%m%d"'
    card: "{ pattern: '\\d{16}', check: luhn, sensitive: true, description: a card number }"
  ruleset: |
    columns:
      file: { template: "log-%{stamp}.txt" }
      card: { template: { use: card, severity: warning } }
  data: |
    file,card
    log-20240229.txt,4111111111111111
    log-20241301.txt,4111111111111112
  anomalies: { file.template: [2], card.template: [2] }
  positions: { file.template: [9] }
  hides: ["41111"]

- name: a part takes checks of its own
  ruleset: |
    input: { format: fixed }
    columns:
      amount: { min: 2 }
      line: { at: [1, 7], template: "%3i %3s", parts: [amount, unit] }
      tail: { at: [9, 4], in: [ab] }
  file: data.txt
  data: "  1 kg  ab\n12  g     ab\n 1x kg  c\n"
  anomalies: { amount.min: [1], line.template: [3], tail.in: [3] }
  first: { tail.in: { values: { tail: c } } }
  positions: { line.template: [2] }
