"""Database addresses, and keeping their passwords out of sight."""

import re
from urllib.parse import unquote

_SCHEME = r"postgres(?:ql)?(?:\+\w+)?://"
_ANY_SCHEME = r"(?:postgres(?:ql)?|mssql|mysql|mariadb|oracle|snowflake|redshift|mongodb|rediss?)(?:\+\w+)?://"
_SPLICE = r"@\{[^}]*\}"
# A password is often written unescaped, so it runs to the last @. A port followed by options is not one.
_USER = r"(?:" + _SPLICE + r"|[^\s:/])*"
_NO_PORT = r"(?!\d+(?:/[^@?]*)?\?\w+=)"
_IN_URL = re.compile(rf"(?s)(\w://{_USER}):{_NO_PORT}(?P<password>(?:(?!\?\w+=).)*|.*)(?=@(?!\{{))")
_IN_TEXT = re.compile(rf'(?i)({_ANY_SCHEME}{_USER}):{_NO_PORT}(?P<password>[^"\n]*)(?=@(?!\{{))')
_OPTION = re.compile(r"(?i)([?&])(?:ssl)?password=(?P<password>[^&\"\n]*)&?")
_KEYWORD = re.compile(
    rf"(?i)(^|[\s\"';])(?:ssl)?password\s*=\s*(?P<password>'(?:\\.|[^'\\])*'|(?:{_SPLICE}|[^\s\"])+) ?"
)
_SETTINGS = re.compile(r"(?:^|[\s\"'])(?:host|hostaddr|dbname|service|user)\s*=")
_ODBC_SETTINGS = re.compile(r"(?i)\b(?:server|driver|dsn|data source)\s*=[^;\n]*;")
_ODBC = re.compile(r'(?i)(;)\s*(?:pwd|password)\s*=\s*(?P<password>\{(?:\}\}|[^}])*\}|"[^"\n]*"|[^;"\n]*);?')


def is_connection_string(text: str) -> bool:
    """Whether it holds one of ODBC or ADO.NET, as in `Server=host;Uid=me;Pwd=...`."""
    return bool(_ODBC_SETTINGS.search(text))


def is_postgres(address: object) -> bool:
    """Whether it is a `postgresql://` address, or libpq's `host=... dbname=...`."""
    return isinstance(address, str) and bool(re.match(_SCHEME, address, re.IGNORECASE) or _SETTINGS.search(address))


def without_password(address: str) -> str:
    """An address that still works where libpq finds the password elsewhere. An expression in its place stays."""

    def cut(match: re.Match[str]) -> str:
        return match[0] if re.fullmatch(rf"'?{_SPLICE}'?|' *,.*, *'", match["password"]) else match[1]

    if is_connection_string(address):
        return _ODBC.sub(cut, address)
    shortened = _KEYWORD.sub(cut, _IN_URL.sub(cut, _OPTION.sub(cut, address)))
    return address if shortened == address else shortened.rstrip("?& ")


def passwords_in(address: str) -> list[str]:
    """As they are written, and as they are meant."""
    patterns = (_ODBC,) if is_connection_string(address) else (_IN_URL, _OPTION, _KEYWORD)
    written = [match["password"] for pattern in patterns for match in pattern.finditer(address)]
    return [each for text in written for each in dict.fromkeys((text, unquote(text), text.strip("'{}"))) if each]


def split_password(address: str) -> tuple[str, str | None]:
    """Take the password out of a URL's front, where libpq would read an unescaped @ or / in it as the host's start."""
    address = re.sub(_SCHEME, "postgresql://", address, count=1, flags=re.IGNORECASE)
    if match := _IN_URL.search(address):
        return address[: match.end(1)] + address[match.end() :], unquote(match["password"])
    return address, None


def hide_passwords(text: str) -> str:
    """Any text, with stars for the password of each database address in it. It keeps its length."""

    def starred(match: re.Match[str]) -> str:
        start, stop = (position - match.start() for position in match.span("password"))
        return match[0][:start] + "*" * (stop - start) + match[0][stop:]

    if is_connection_string(text):
        text = _ODBC.sub(starred, text)
    if re.search(_ANY_SCHEME, text, re.IGNORECASE):
        text = _IN_TEXT.sub(starred, _OPTION.sub(starred, text))
    return _KEYWORD.sub(starred, text) if _SETTINGS.search(text) else text
