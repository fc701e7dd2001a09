"""The type that a column of text really has, judged on all of its values."""

from dataclasses import dataclass

from adf_nb.dataflow.control import FlowError
from adf_nb.dataflow.conversion import DATE, NUMBER, convert
from adf_nb.dataflow.notation import SAMPLE, Notations, looks_like_date, looks_like_number
from adf_nb.dataflow.sql import let, matches
from adf_nb.dataflow.workspace import Column

_MAX_SCALE = 9
"""More decimals than this come from a float, and a product of such would not fit in a DECIMAL."""


@dataclass(frozen=True)
class Inferred:
    type: str
    """It holds every value that is a number, or a date."""
    clean: bool
    """Every value is one, and none is a code such as 007 or +49."""


def usual_family(column: Column, notations: Notations) -> str | None:
    """What most of the first values are."""
    numbers, dates, total = notations.space.run(
        f"SELECT count(*) FILTER ({looks_like_number('v')}), count(*) FILTER ({looks_like_date('v')}), count(*) "
        f"FROM (SELECT {column.sql} AS v FROM {column.origin} WHERE {column.sql} <> '' LIMIT {SAMPLE})"
    )[0]
    return None if max(numbers, dates) * 2 < max(total, 1) else NUMBER if numbers >= dates else DATE


def infer(column: Column, family: str, notations: Notations) -> Inferred:
    if family == DATE:
        kinds = ("DATE", "TIMESTAMP", "TIMESTAMP WITH TIME ZONE")
        counts = ", ".join(f"count(*) FILTER ({convert(column, kind, notations).fails})" for kind in kinds)
        failures = notations.space.run(f"SELECT {counts} FROM {column.origin}")[0]
        return Inferred(kinds[failures.index(min(failures))], not min(failures))
    notation = notations.numbers(column)
    quick, standard = (notation.quick or notation.standard)(column.sql), let(column.sql, "v", notation.standard("v"))
    plain = matches(quick, r"-?\d+(?:\.\d+)?")
    digits, scale, exponents, unclean = notations.space.run(
        "SELECT max(if(point > 0, point - 1, length(n))), max(if(point > 0, length(n) - point, 0)), "
        f"bool_or(contains(lower(n), 'e')), bool_or(v <> '' AND (n IS NULL OR {matches('n', r'(?:-?0[0-9]|[+]).*')})) "
        f"FROM (SELECT *, strpos(n, '.') AS point FROM (SELECT {column.sql} AS v, "
        f"CASE WHEN {plain} THEN {quick} ELSE {standard} END AS n FROM {column.origin}))"
    )[0]
    digits, scale = digits or 1, scale or 0
    if exponents or scale > _MAX_SCALE or digits + scale > 38:
        return Inferred("DOUBLE", False)
    return Inferred(
        f"DECIMAL({18 if digits + scale <= 15 else 38},{scale})" if scale or digits > 18 else "BIGINT", not unclean
    )


def lossless_type(column: Column, notations: Notations) -> str:
    """The type for a new table or a Parquet file: text, unless every value keeps its meaning in another."""
    if not column.untyped or not (family := usual_family(column, notations)):
        return column.type
    try:
        inferred = infer(column, family, notations)
    except FlowError:  # it is ambiguous
        return column.type
    return inferred.type if inferred.clean else column.type
