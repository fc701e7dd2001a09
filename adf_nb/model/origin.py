"""What is known of a pipeline besides its JSON."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any

from adf_nb.model.data_flow import DataFlow
from adf_nb.model.python_call import PythonCall


@dataclass(frozen=True)
class Hint:
    """What a cell says about an activity that ADF's JSON has no place for."""

    alias: str = ""
    line: int | None = None
    takes: timedelta | None = None
    output: Any = None
    plain: bool = False
    """It stands for any outside work, whatever type its JSON has."""
    work: PythonCall | DataFlow | None = field(default=None, repr=False)
    """What it really does. This may hold passwords, so only its JSON is ever shown."""


@dataclass(frozen=True)
class Origin:
    """Where a definition came from, and what that left open."""

    file: str = ""
    id: str | None = None
    """Fabric's logical id, by which other pipelines call it."""
    fragment: bool = False
    """It is bare activities, so the variables and parameters that they use need not be declared."""
    stand_ins: tuple[str, ...] = ()
    """The activities that we made up, because the pasted ones refer to them."""
    placeholders: frozenset[str] = frozenset()
    """The strings in it that ARM or Terraform would replace, with values that we do not have."""
    path: Path | None = None
    """The file on disk, which may be a zip or a notebook."""
    read: Callable[[], bytes] | None = field(default=None, repr=False, compare=False)
    """Reads its JSON file again, to find the line of an activity."""
