"""Python literals and calls, broken over lines where they are long."""

import json
import math
from typing import Any

from adf_nb.expressions import Partial

WIDTH = 110
INDENT = "    "


class Verbatim(str):
    """Code, where `literal` would write text."""


def literal(value: Any, indent: str = "") -> str:
    """`indent` is that of the line on which it starts."""
    if isinstance(value, Verbatim):
        return value
    if isinstance(value, Partial):
        return f"partial({literal(dict(value), indent)})"
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False) if value.isprintable() and '"' not in value else repr(value)
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    inner = indent + INDENT
    if isinstance(value, dict):
        return _bracketed(
            "{", [f"{literal(key)}: {literal(item, inner)}" for key, item in value.items()], "}", indent, 24
        )
    if isinstance(value, list):
        return _bracketed("[", [literal(item, inner) for item in value], "]", indent, 24)
    return repr(value)


def call(head: str, arguments: list[tuple[str | None, str]], indent: str, tail: str = "") -> str:
    return indent + _bracketed(
        f"{head}(", [f"{name}={code}" if name else code for name, code in arguments], f"){tail}", indent
    )


def _bracketed(opening: str, parts: list[str], closing: str, indent: str, margin: int = 0) -> str:
    """`margin` is room for what stands before it on its line."""
    flat = opening + ", ".join(parts) + closing
    if not parts or ("\n" not in flat and len(indent) + margin + len(flat) <= WIDTH):
        return flat
    return opening + "".join(f"\n{indent}{INDENT}{part}," for part in parts) + f"\n{indent}{closing}"
