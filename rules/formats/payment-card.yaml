description: a payment card number
pattern: '[1-9](?:[ -]?\d){11,18}'
check: luhn
sensitive: true
