description: an IBAN
pattern: '[A-Z]{2}\d\d(?: ?[A-Z0-9]){11,30}'
check: iban
sensitive: true
