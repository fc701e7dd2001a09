"""Keeping database passwords out of what is shown or written about a pipeline that does real work."""

import re
from typing import Any

from adf_nb.expressions.syntax import is_dynamic
from adf_nb.model.addresses import hide_passwords, is_connection_string, is_postgres, passwords_in, without_password
from adf_nb.model.adf import PipelineResource
from adf_nb.model.definition import Definition
from adf_nb.model.program import Program

_PASSWORD_KEY = re.compile(r"(?i)(?:\w*_|db|sql)?(?:password|passwd|pwd)")


def _is_address(text: str) -> bool:
    """A Python activity may be given the address of any kind of database."""
    return is_postgres(text) or is_connection_string(text) or bool(re.match(r"(?!https?:)[\w+]+://", text))


def is_password(key: Any, value: Any) -> bool:
    """Whether a field holds one by itself, as in `args={"password": "..."}`."""
    return isinstance(value, str) and bool(_PASSWORD_KEY.fullmatch(str(key))) and not is_dynamic(value)


def passwords_among(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [
            each
            for key, item in value.items()
            for each in ([item] if is_password(key, item) else passwords_among(item))
        ]
    if isinstance(value, list):
        return [each for item in value for each in passwords_among(item)]
    return passwords_in(value) if isinstance(value, str) and _is_address(value) else []


def discreet_text(text: str) -> str:
    """An address loses its password. Inside other text, the password turns to stars."""
    if "://" not in text and "=" not in text:
        return text
    return without_password(text) if _is_address(text) else hide_passwords(text)


def _discreet(value: Any, name: Any = None) -> Any:
    """The default of a parameter or a variable goes by that one's name."""
    if is_password(name, value):
        return ""
    if isinstance(value, dict):
        return {key: _discreet(item, name if key == "defaultValue" else key) for key, item in value.items()}
    if isinstance(value, list):
        return [_discreet(item) for item in value]
    return discreet_text(value) if isinstance(value, str) else value


def without_passwords(definition: Definition) -> Definition:
    """The definition as it may be written out. One that leads to no real work is ADF's own, and stays as it is."""
    if not Program(definition).has_real_types:
        return definition
    resource = PipelineResource.model_validate(_discreet(definition.resource.to_adf()))
    return Definition(resource, definition.hints, definition.origin)
