"""Column checks in Pandera on Polars. For each job on standard input, prints its seconds and failing rows."""

import json
import sys
import time
from datetime import date

import pandera.polars as pa
import polars as pl
from pandera_schemas import SCHEMA_BUILDERS

TYPES = {"integer": (pl.Int64, int), "decimal": (pl.Float64, float), "date": (pl.Date, date.fromisoformat)}


def build_column(spec, lookups):
    dtype, parse = TYPES.get(spec.get("type"), (pl.String, str))
    builders = {
        "min": lambda bound: pa.Check.ge(parse(bound)),
        "max": lambda bound: pa.Check.le(parse(bound)),
        "pattern": lambda pattern: pa.Check.str_matches(f"^(?:{pattern})$"),
        "length": lambda length: pa.Check.str_length(max_value=int(length["max"])),
        "in": lambda values: pa.Check.isin(values) if isinstance(values, list) else build_lookup_check(lookups[values["lookup"]]),
    }
    checks = [build(spec[name]) for name, build in builders.items() if name in spec]
    return pa.Column(dtype, checks, nullable="required" not in spec, unique="unique" in spec)


def build_lookup_check(path):
    values = pl.read_csv(path, infer_schema=False).to_series().implode()
    return pa.Check(lambda data: data.lazyframe.select(pl.col(data.key).is_in(values)))


def cast_column(name, dtype, source_dtype):
    is_text_date = dtype == pl.Date and source_dtype == pl.String
    return pl.col(name).str.to_date("%Y-%m-%d", strict=False) if is_text_date else pl.col(name).cast(dtype, strict=False)


def translate_ruleset(ruleset, lookups, schema):
    specs = ruleset["columns"]
    values = {name: cast_column(name, TYPES[spec["type"]][0], schema[name]) for name, spec in specs.items() if "type" in spec}
    columns = {name: build_column(spec, lookups) for name, spec in specs.items()}
    grains = [rule["grain"] for rule in ruleset.get("rules", [])]
    checks = [pa.Check(lambda data, grain=grain: data.lazyframe.select(pl.struct(grain).is_unique())) for grain in grains]
    return values, columns, checks


def find_failing_rows(path, ruleset, lookups):
    frame = pl.scan_parquet(path) if path.endswith(".parquet") else pl.scan_csv(path, infer_schema=False)
    schema = frame.collect_schema()
    build_schema = SCHEMA_BUILDERS.get(ruleset.get("title"))
    values, columns, checks = build_schema(lookups) if build_schema else translate_ruleset(ruleset, lookups, schema)
    # Pandera's own coercion skips a column's checks after one invalid cell, so cells are cast leniently first.
    flags = {f"{name}_read": value.is_not_null() | pl.col(name).is_null() for name, value in values.items() if schema[name] == pl.String}
    columns |= {name: pa.Column(pl.Boolean, pa.Check.equal_to(True)) for name in flags}
    try:
        pa.DataFrameSchema(columns, checks=checks).validate(frame.with_columns(**values, **flags).collect(), lazy=True)
    except pa.errors.SchemaErrors as errors:
        return errors.failure_cases["index"]
    return pl.Series([], dtype=pl.Int64)


for line in sys.stdin:
    start = time.perf_counter()
    rows = find_failing_rows(**json.loads(line))
    seconds = time.perf_counter() - start
    print(json.dumps({"seconds": seconds, "rows": (rows.unique().sort() + 1).to_list()}), flush=True)
