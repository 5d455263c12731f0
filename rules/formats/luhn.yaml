description: a number with a correct Luhn check digit
check: luhn
sensitive: true
