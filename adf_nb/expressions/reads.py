"""What expressions read, found without evaluating them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from adf_nb.errors import ExpressionError
from adf_nb.expressions.functions import FUNCTIONS
from adf_nb.expressions.syntax import Access, Call, Literal, Node, Template, is_dynamic, parse

_GLANCES = ("length", "empty", "first", "last")


@dataclass
class Reads:
    """Names are spelt as the expressions spell them. `activities` also has the fields read, in lower case."""

    variables: list[str] = field(default_factory=list)
    parameters: list[str] = field(default_factory=list)
    activities: dict[str, set[str]] = field(default_factory=dict)
    functions: set[str] = field(default_factory=set)
    """In lower case."""
    searched: set[str] = field(default_factory=set)
    """The variables, in lower case, whose reading takes longer as they grow."""
    computed_names: bool = False
    """A variable or activity is named by an expression, so it could be any."""
    all_parameters: bool = False
    """The parameters are read as a whole, or one is named by an expression."""
    volatile: bool = False
    """The result depends on the clock or on chance."""


def texts_in(value: Any) -> Iterator[str]:
    """Every string in a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)


def dynamic_texts(value: Any) -> Iterator[str]:
    """Those that ADF would evaluate."""
    return filter(is_dynamic, texts_in(value))


def reads_of(value: Any) -> Reads:
    """What the expressions anywhere in a JSON value read. One that does not parse reads nothing."""
    reads = Reads()
    for text in dynamic_texts(value):
        with suppress(ExpressionError):
            _collect(parse(text), reads)
    return reads


def _collect(node: Node, reads: Reads, path: tuple[str, ...] = (), whole: bool = True) -> None:
    """`path` holds the literal keys that are applied to `node`, in order. `whole` says that all of it is used."""
    match node:
        case Template(parts):
            for part in parts:
                _collect(part, reads)
        case Access(receiver, Literal(str(key))):
            _collect(receiver, reads, (key, *path))
        case Access(receiver, computed):
            _collect(receiver, reads, whole=False)
            _collect(computed, reads)
        case Call(name, arguments):
            reads.functions.add(name.lower())
            match name.lower(), arguments:
                case "variables", [Literal(str(variable))]:
                    reads.variables.append(variable)
                    if whole:
                        reads.searched.add(variable.lower())
                case "activity", [Literal(str(activity))]:
                    reads.activities.setdefault(activity, set()).add(path[0].lower() if path else "")
                case "variables" | "activity", _:
                    reads.computed_names = True
                case "pipeline", _ if len(path) > 1 and path[0].lower() == "parameters":
                    reads.parameters.append(path[1])
                case "pipeline", _ if not path or path[0].lower() == "parameters":
                    reads.all_parameters = True
                case function, _ if function in FUNCTIONS and FUNCTIONS[function].volatile:
                    reads.volatile = True
            for argument in arguments:
                _collect(argument, reads, whole=name.lower() not in _GLANCES)
