# Never issued: area 000, 666 or 900 and up; group 00; serial 0000.
description: a US Social Security number
pattern: '(?:00[1-9]|0[1-9]\d|[1-578]\d\d|6[0-57-9]\d|66[0-57-9])(?:-(?:0[1-9]|[1-9]\d)-|(?:0[1-9]|[1-9]\d)| (?:0[1-9]|[1-9]\d) )(?:000[1-9]|00[1-9]\d|0[1-9]\d\d|[1-9]\d{3})'
sensitive: true
