"""Passwords in the addresses of databases and servers."""

import re
from urllib.parse import unquote

MASK = "**********"

_PASSWORD = re.compile(
    r"""://[^\s/:"']*:(?P<url>[^\s"']+)@"""  # up to the last @, as people leave @ and / in a password unescaped
    r"""|\b(?:password|pwd)=(?P<keyword>'(?:\\.|[^\\'\n])*'|\\"[^"\n]*\\"|"[^"\n]*"|[^\s&;"']+)""",
    re.IGNORECASE,
)
_PORT = re.compile(r"\d+[/?]")


def _spans(text: str) -> list[tuple[int, int]]:
    """In `https://host:8080/@me` the part that looks like a password is a port and a path."""
    found = _PASSWORD.finditer(text)
    return [
        match.span(match.lastindex or 0)
        for match in found
        if not (_PORT.match(match["url"] or "") and text[: match.start()].lower().endswith(("http", "https")))
    ]


def passwords_in(text: str) -> list[str]:
    """Those of `scheme://user:password@host` and of `password=...`, both as written and unescaped."""
    written = [text[start:end].strip("\\'\"") for start, end in _spans(text)]
    return [password for password in dict.fromkeys([*written, *map(unquote, written)]) if password]


def hide_passwords(text: str, *, keep_length: bool = False) -> str:
    """`keep_length` is for a line that a caret points into."""
    for start, end in reversed(_spans(text)):
        quote = text[start] * (text[start] in "'\"")
        hidden = "*" * (end - start) if keep_length else f"{quote}{MASK}{quote}"
        text = text[:start] + hidden + text[end:]
    return text
