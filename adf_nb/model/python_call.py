"""What a `Python(...)` call says that JSON cannot hold: the function, and the objects among its arguments."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

OBJECT_KEY = "$python"
"""In an activity's JSON, `{"$python": "frame"}` stands for the object that the cell wrote as `frame`."""


@dataclass(frozen=True, eq=False)
class PythonCall:
    function: Callable[..., Any] | None = None
    """None if the cell was read with no namespace."""
    objects: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """By the code that stands for them in the JSON."""
    look_up: Callable[[], Any] = lambda: None
    """Gives what the function's name means now."""

    def current(self) -> Callable[..., Any] | None:
        """The function or, if the notebook has defined it anew since the cell was read, its latest definition."""
        latest, name = self.look_up(), getattr(self.function, "__qualname__", None)
        redefined = name and "<" not in name and getattr(latest, "__qualname__", None) == name
        return latest if redefined and callable(latest) else self.function


def object_code(value: Any) -> str | None:
    """The code of the object that a piece of JSON stands for, if it stands for one."""
    code = value.get(OBJECT_KEY) if type(value) is dict and len(value) == 1 else None
    return code if isinstance(code, str) else None
