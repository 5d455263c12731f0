description: a US ZIP code
pattern: '\d{5}(?:-\d{4})?'
