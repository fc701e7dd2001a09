"""The bound on an ARM template's size: loops, and variables that repeat each other, can make a small one huge."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NoReturn

from adf_nb.errors import LoadError
from adf_nb.expressions.sizes import MAX_TEXT, Oversized, measure

MAX_VALUES = 5_000_000


@dataclass
class Expansion:
    """What a template, with those nested in it, has come to so far."""

    placeholders: set[str] = field(default_factory=set)
    values: int = 0
    characters: int = 0

    def add(self, values: int, characters: int = 0) -> None:
        self.values += values
        self.characters += characters
        if self.values > MAX_VALUES:
            _refuse(f"the result would pass adf-nb's limit of {MAX_VALUES:,} values.")
        if self.characters > MAX_TEXT:
            _refuse(f"the result would pass adf-nb's limit of {MAX_TEXT:,} characters.")

    def placed(self, value: Any) -> Any:
        """Count all of a value that takes an expression's place."""
        try:
            self.add(*measure(value))
        except Oversized as error:
            _refuse(str(error))
        return value

    def call(self, function: Callable[..., Any], arguments: list[Any]) -> Any:
        """Count what a function makes anew."""
        try:
            result = function(*arguments)
        except Oversized as error:
            _refuse(str(error))
        self.add(len(result) if isinstance(result, list) else 0, len(result) if isinstance(result, str) else 0)
        return result


def _refuse(cause: str) -> NoReturn:
    raise LoadError(f"The template expands to more than can be loaded: {cause}") from None
