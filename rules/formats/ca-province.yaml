# Written by scripts/code-lists.mjs from the package iso-3166.
description: the code of a Canadian province or territory
values: [
  AB, BC, MB, NB, NL, NS, NT, NU, ON, PE, QC, SK, YT
  ]
