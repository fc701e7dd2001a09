"""Names and values, written so that they stay names and values in SQL."""

import re
from collections.abc import Iterable

ROW = '"adf-nb row"'
"""The column that numbers the source's rows from 1."""


def name(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def text(value: object) -> str:
    return "'" + str(value).replace("'", "''") + "'"


def matches(value: str, pattern: str) -> str:
    return f"regexp_full_match({value}, {text(pattern)})"


def within(first: int, last: int) -> str:
    return f"{ROW} BETWEEN {first} AND {last}"


def let(value: str, variable: str, body: str) -> str:
    """Name a value. DuckDB works out a repeated expression for every row, even inside a CASE, but not in a lambda."""
    return f"list_transform([{value}], lambda {variable}: {body})[1]"


def shown(value: str) -> str:
    """SQL for a value as a message quotes it."""
    written = f"CAST({value} AS VARCHAR)"
    return f"coalesce('''' || if(length({written}) > 60, left({written}, 60) || '...', {written}) || '''', 'NULL')"


def loosely(identifier: str) -> str:
    """The same for `Order ID` and `order_id`."""
    return re.sub(r"[\s_-]+", "", identifier).casefold()


def find(wanted: str, names: Iterable[str]) -> str | None:
    """The name that is spelt alike, or failing that the only one that differs just in case and spacing."""
    names = list(names)
    for spelling in (str, str.casefold, loosely):
        if len(found := [each for each in names if spelling(each) == spelling(wanted)]) == 1:
            return found[0]
    return None


def brief(error: Exception) -> str:
    """A database's message, without its copy of our SQL."""
    message = re.split(r"\n+(?:LINE \d+:|CONTEXT:|QUERY:|Possible (?:fixes|Solution))", str(error))[0]
    return " ".join(message.split())
