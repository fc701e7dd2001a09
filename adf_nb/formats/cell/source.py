"""The text of a cell: its tree, the values of its arguments, and errors that point into it."""

import ast
import builtins
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from adf_nb.errors import CellError, ExpressionError
from adf_nb.expressions import partial
from adf_nb.formats.cell.converters import Reference
from adf_nb.model.addresses import hide_passwords
from adf_nb.wording import counted, nearest, suggest

T = TypeVar("T")

_JSON_WORDS = {"true": "True", "false": "False", "null": "None"}


class Source:
    def __init__(self, text: str, namespace: Mapping[str, Any] | None) -> None:
        self.text, self.lines = text, [hide_passwords(line) for line in text.split("\n")]
        self._live_namespace = namespace
        self.namespace = None if namespace is None else dict(namespace)
        self.references: dict[str, Reference] = {}
        """The cell's parameters and variables, which hide the namespace's names."""

    def tree(self) -> ast.Module:
        try:
            with warnings.catch_warnings(action="ignore"):  # such as of "\d" in a string
                return ast.parse(self.text)
        except SyntaxError as error:
            line, column = min(error.lineno or 1, len(self.lines)), max(error.offset or 1, 1)
            cause = f"{error.msg[:1].upper()}{error.msg[1:]}".rstrip(".") + "." * (error.msg[-1] != "?")
            raise CellError(
                cause + _syntax_hint(self.lines[line - 1], column), line, column, self.lines[line - 1]
            ) from None
        except (RecursionError, MemoryError, ValueError):
            raise CellError("The text nests too deeply, or is not text.", source=self.lines[0]) from None

    def error(self, node: ast.stmt | ast.expr | ast.keyword, cause: str, width: int | None = None) -> CellError:
        line = self.text.split("\n")[node.lineno - 1]
        start = len(line.encode()[: node.col_offset].decode())  # the tree counts bytes
        stop = len(line.encode()[: node.end_col_offset].decode()) if node.end_lineno == node.lineno else len(line)
        return CellError(
            hide_passwords(cause), node.lineno, start + 1, self.lines[node.lineno - 1], width or stop - start
        )

    def expression_error(self, node: ast.expr, error: ExpressionError) -> CellError:
        """Point into the string, where it stands on the argument's first line as it is."""
        located = self.error(node, error.cause)
        if (start := located.source.find(error.expression, located.column - 1)) < 0:
            return self.error(node, str(error))
        return CellError(error.cause, located.line, start + error.position + 1, located.source)

    def arguments(
        self, call: ast.Call, label: str, positional: Sequence[str], known: Sequence[str] | None
    ) -> dict[str, ast.expr]:
        """The call's arguments by keyword. `known` is None if any keyword will do."""
        if len(call.args) > len(positional):
            takes = (
                f"takes {counted(len(positional), 'argument')} without a keyword"
                if positional
                else "takes keywords only"
            )
            extra = call.args[len(positional)]
            guess = f"name={ast.unparse(extra)}" if isinstance(extra, ast.Constant) else f"after={ast.unparse(extra)}"
            raise self.error(extra, f"{label} {takes}. Did you mean {guess}?")
        arguments = dict(zip(positional, call.args, strict=False))
        for keyword in call.keywords:
            given = {keyword.arg: keyword.value} if keyword.arg else self._spread(keyword.value)
            for name, node in given.items():
                if known is not None and name not in known:
                    raise self.error(
                        keyword, f"{label} has no keyword '{name}'.{_keyword_hint(name, known)}", len(name)
                    )
                if name in arguments:
                    raise self.error(keyword, f"'{name}' is given twice.")
                arguments[name] = node
        return arguments

    def _spread(self, node: ast.expr) -> dict[str, ast.expr]:
        if not isinstance(values := self.value(node), Mapping):
            raise self.error(node, "** takes a dict of keywords.")
        return {str(name): ast.copy_location(ast.Constant(value), node) for name, value in values.items()}

    def lacks(self, node: ast.expr) -> bool:
        """Whether a value needs a namespace, and there is none. Real work can still be simulated without it."""
        try:
            if self.namespace is None:
                self.value(node)
        except CellError:
            return True
        return False

    def value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name) if name in self.references:
                return self.references[name]
            case ast.List(items) | ast.Tuple(items) if not any(isinstance(item, ast.Starred) for item in items):
                return [self.value(item) for item in items]
            case ast.Dict(keys, values) if all(isinstance(key, ast.Constant) for key in keys):
                return {self.value(key): self.value(value) for key, value in zip(keys, values, strict=True) if key}
            case ast.Call(ast.Name("partial") | ast.Attribute(ast.Name("adf_nb"), "partial"), [fields], []):
                if not isinstance(value := self.value(fields), Mapping):
                    raise self.error(fields, "partial() takes a dict.")
                return partial(value)
            case ast.Call(ast.Name("float"), [ast.Constant("nan" | "inf" | "-inf" as word)], []):
                return float(word)
        return self._literal(node) if self.namespace is None else self._evaluated(node, self.namespace)

    def convert(self, label: str, node: ast.expr, converter: Callable[[Any], T]) -> T:
        """A value, through a converter that raises ValueError with a message that reads after the label."""
        value = self.value(node)
        try:
            return converter(value)
        except ExpressionError as error:
            raise self.expression_error(node, error) from None
        except ValueError as error:
            raise self.error(node, f"{label}: {error}") from None

    def afresh(self, node: ast.expr) -> Any:
        """The value in the namespace as it is now, and not as it was when the cell was read. None if it has none."""
        with suppress(CellError):
            return None if self._live_namespace is None else self._evaluated(node, dict(self._live_namespace))
        return None

    def _literal(self, node: ast.expr) -> Any:
        try:
            return ast.literal_eval(node)
        except (ValueError, TypeError):
            if isinstance(node, ast.Name):
                raise self._undefined(node) from None
            raise self.error(
                node, "Only literal values can stand here, as no namespace was given to parse()."
            ) from None

    def _evaluated(self, node: ast.expr, namespace: dict[str, Any]) -> Any:
        namespace.update(self.references)
        try:
            return eval(compile(ast.Expression(node), "<pipeline>", "eval"), namespace)
        except Exception as error:
            missing = error.name if isinstance(error, NameError) else None
            for name in ast.walk(node):
                if isinstance(name, ast.Name) and name.id == missing:
                    raise self._undefined(name) from None
            raise self.error(node, f"This value raised {type(error).__name__}: {error}") from None

    def _undefined(self, name: ast.Name) -> CellError:
        known = [
            *self.references,
            *(key for key in self.namespace or () if key[0] != "_" and key not in vars(builtins)),
        ]
        match = _JSON_WORDS.get(name.id) or nearest(name.id, known)
        hint = f"Did you mean {match}?" if match else "Text and @expressions go in quotes."
        return self.error(name, f"'{name.id}' is not defined. {hint}")


def _keyword_hint(name: str, known: Sequence[str]) -> str:
    if name in ("retry", "retry_interval", "timeout"):
        return " In ADF this type of activity has no such policy (C33). Put it on the activity that does the work."
    synonyms = {
        "depends_on": "after",
        "dependsOn": "after",
        "duration": "takes",
        "retries": "retry",
        "error_code": "code",
    }
    return suggest(synonyms[name] if synonyms.get(name) in known else name, known)


def _syntax_hint(line: str, column: int) -> str:
    if line.strip().startswith("else"):
        return " The other branch of an If is written `with Else():`."
    if line[column - 1 : column] == "@":
        return ' An expression goes in quotes: "@...".'
    if line.lstrip().startswith('"'):
        return " Pasted JSON must start with { or [."
    return (
        ' If this is a name with spaces, pass it as name="...".'
        if len(line.partition("=")[0].split()) > 1 and "(" not in line.partition("=")[0]
        else ""
    )
