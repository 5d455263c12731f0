"""Compares two CSV files with datacompy on Polars. Prints the counts, and the seconds after the imports, as JSON."""

import json
import sys
import time

import polars as pl
from datacompy.polars import PolarsCompare

start = time.perf_counter()
original, copy = (pl.read_csv(path, try_parse_dates=True) for path in sys.argv[1:3])
comparison = PolarsCompare(original, copy, join_columns="id")
counts = {
    "missing": comparison.df1_unq_rows.height,
    "extra": comparison.df2_unq_rows.height,
    "mismatch": comparison.all_mismatch().height,
}
print(json.dumps({"counts": counts, "seconds": time.perf_counter() - start}))
