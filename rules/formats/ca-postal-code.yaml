# D, F, I, O, Q and U are never used, and W and Z never come first.
description: a Canadian postal code
pattern: '[ABCEGHJ-NPRSTVXY]\d[ABCEGHJ-NPRSTV-Z] ?\d[ABCEGHJ-NPRSTV-Z]\d'
