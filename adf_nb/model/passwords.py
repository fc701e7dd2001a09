"""Keeping database passwords out of what is shown or written about a pipeline that does real work."""

import re
from typing import Any

from adf_nb.expressions.reads import texts_in
from adf_nb.model.addresses import hide_passwords, is_postgres, passwords_in, without_password
from adf_nb.model.adf import PipelineResource
from adf_nb.model.definition import Definition
from adf_nb.model.program import Program


def _is_address(text: str) -> bool:
    """A Python activity may be given the address of any kind of database."""
    return is_postgres(text) or bool(re.match(r"(?!https?:)[\w+]+://", text))


def passwords_among(value: Any) -> list[str]:
    return [password for text in texts_in(value) if _is_address(text) for password in passwords_in(text)]


def discreet_text(text: str) -> str:
    """An address loses its password. Inside other text, the password turns to stars."""
    if "://" not in text and "=" not in text:
        return text
    return without_password(text) if _is_address(text) else hide_passwords(text)


def _discreet(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _discreet(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_discreet(item) for item in value]
    return discreet_text(value) if isinstance(value, str) else value


def without_passwords(definition: Definition) -> Definition:
    """The definition as it may be written out. One that leads to no real work is ADF's own, and stays as it is."""
    if not Program(definition).has_real_types:
        return definition
    resource = PipelineResource.model_validate(_discreet(definition.resource.to_adf()))
    return Definition(resource, definition.hints, definition.origin)
