"""Replacing JSON files so that a diff of them shows only what was edited."""

import json
from pathlib import Path
from typing import Any

from adf_nb.errors import LoadError
from adf_nb.json_text import read_json


def revised(documents: dict[Path, Any]) -> dict[Path, Any]:
    """Those that differ from their files, with their keys in the order that the files have."""
    changed = {}
    for path, document in documents.items():
        try:
            old = read_json(path)
        except LoadError:
            old = None
        new = _ordered_like(old, document)
        if json.dumps(new) != json.dumps(old):  # unlike `==`, this tells 1 from true
            changed[path] = new
    return changed


def _ordered_like(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: _ordered_like(old.get(key), new[key]) for key in old | new if key in new}
    if isinstance(old, list) and isinstance(new, list):
        earlier = {_identity(item, index): item for index, item in enumerate(old)}
        return [_ordered_like(earlier.get(_identity(item, index)), item) for index, item in enumerate(new)]
    return new


def _identity(item: Any, index: int) -> str | int:
    """An activity is known by its name, wherever it has moved to."""
    name = item.get("name") if isinstance(item, dict) else None
    return name if isinstance(name, str) else index
