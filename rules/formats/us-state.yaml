# Written by scripts/code-lists.mjs from the package iso-3166.
description: the code of a US state, district or territory
values: [
  AK, AL, AR, AS, AZ, CA, CO, CT, DC, DE, FL, GA, GU, HI, IA, ID, IL, IN, KS, KY, LA, MA, MD, ME, MI,
  MN, MO, MP, MS, MT, NC, ND, NE, NH, NJ, NM, NV, NY, OH, OK, OR, PA, PR, RI, SC, SD, TN, TX, UM, UT,
  VA, VI, VT, WA, WI, WV, WY
  ]
