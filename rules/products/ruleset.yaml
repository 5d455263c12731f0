title: Weekly products
description: A decision flow. Only a row with a good region takes a branch.
owner: merchandising
key: [code]
columns:
  code:    { required: true, unique: true }
  name:    { required: true }
  region:  { required: true, in: { lookup: sales-regions } }
  contact: { required: { severity: warning, message: "Nobody is named as the contact for {code}." } }
  price:   { type: decimal, scale: 2, min: 0.01 }
rules:
  - id: by-region
    needs: [region.required, region.in]
    when: region = 'N'
    rules:
      - id: northern-code
        assert: starts_with(code, 'N-')
        message: "{code} is sold in the north, where codes start with N-."
        fix: { code: "'N-' || substr(code, 3)" }
    else:
      - id: southern-code
        assert: starts_with(code, 'S-')
        message: "{code} is sold in the south, where codes start with S-."
        fix: { code: "'S-' || substr(code, 3)" }
  - id: steady-size
    aggregate: count(*) >= previous(count(*)) * 0.8
    description: The file has at least four fifths of last week's rows
    severity: warning
