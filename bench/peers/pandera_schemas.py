"""The rulesets of `payments` and `enrollments` in Pandera: how each typed column is parsed, its columns and its checks."""

from datetime import date

import pandera.polars as pa
import polars as pl


def parse_number(name, dtype):
    return pl.col(name).cast(dtype, strict=False)


def parse_date(name, date_format="%Y-%m-%d"):
    return pl.col(name).str.to_date(date_format, strict=False)


def build_row_check(condition):
    return pa.Check(lambda data: data.lazyframe.select(condition.fill_null(True)))


def build_payments_schema(lookups):
    branches = pl.read_csv(lookups["branches"]).to_series().implode()
    values = {
        "branch": parse_number("branch", pl.Int64),
        **{name: parse_number(name, pl.Float64) for name in ["net", "tax", "gross"]},
        "issued": parse_date("issued", "%d/%m/%Y"),
        "due": parse_date("due"),
        "settled": pl.when(pl.col("settled").is_in(["true", "false"])).then(pl.col("settled") == "true"),
        "settled_at": pl.col("settled_at").str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False),
    }
    columns = {
        "reference": pa.Column(pl.String, pa.Check.str_matches(r"^PAY-\d{9}$"), unique=True),
        "payee": pa.Column(pl.String, pa.Check.str_length(max_value=60)),
        "branch": pa.Column(pl.Int64, build_row_check(pl.col("branch").is_in(branches)), nullable=True),
        "currency": pa.Column(pl.String, pa.Check.isin("USD EUR GBP JPY CHF CAD AUD SEK".split()), nullable=True),
        "net": pa.Column(pl.Float64, pa.Check.ge(0), nullable=True),
        "issued": pa.Column(pl.Date),
    }
    checks = [
        build_row_check((pl.col("net") + pl.col("tax") - pl.col("gross")).abs() < 0.005),
        build_row_check(pl.col("due") >= pl.col("issued")),
        build_row_check(~pl.col("settled") | pl.col("settled_at").is_not_null()),
    ]
    return values, columns, checks


def build_enrollments_schema(_lookups):
    values = {
        **{name: parse_number(name, pl.Int64) for name in ["student", "credits"]},
        "score": parse_number("score", pl.Float64),
        **{name: parse_date(name) for name in ["enrolled", "withdrawn"]},
    }
    is_known_mode = pl.col("mode").str.to_lowercase().is_in(["campus", "online", "hybrid"])
    columns = {
        "student": pa.Column(pl.Int64),
        "course": pa.Column(pl.String, pa.Check.str_matches(r"^[A-Z]{3,4} \d{3}$")),
        "term": pa.Column(pl.String, pa.Check.isin(["2025FA", "2026SP", "2026SU", "2026FA"])),
        "surname": pa.Column(pl.String, pa.Check.str_length(2, 40)),
        "mode": pa.Column(pl.String, build_row_check(is_known_mode), nullable=True),
        "credits": pa.Column(pl.Int64, pa.Check.in_range(0, 6), nullable=True),
        "score": pa.Column(pl.Float64, pa.Check.in_range(0, 100), nullable=True),
        "grade": pa.Column(pl.String, pa.Check.isin(list("ABCDFW")), nullable=True),
        "enrolled": pa.Column(pl.Date, pa.Check.le(date(2026, 12, 31)), nullable=True),
    }
    checks = [
        build_row_check(pl.struct("student", "course", "term").is_unique()),
        build_row_check(pl.col("withdrawn") > pl.col("enrolled")),
        build_row_check(pl.col("withdrawn").is_null() | (pl.col("grade") == "W")),
    ]
    return values, columns, checks


SCHEMA_BUILDERS = {"Payments": build_payments_schema, "Enrollments": build_enrollments_schema}
