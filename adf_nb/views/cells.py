"""Freeing a notebook cell's widgets when the cell is run again. Jupyter itself keeps every widget for good."""

from collections.abc import Callable
from typing import Any

from IPython.core.getipython import get_ipython

_releases: dict[str, list[Callable[[], object]]] = {}


def on_rerun(release: Callable[[], object]) -> None:
    """Call this when the cell that is running is next run. Outside a cell, or in one with no id, it never is."""
    shell = get_ipython()
    request = getattr(shell, "parent_header", None) or {}
    if shell and (cell := request.get("metadata", {}).get("cellId")):
        shell.events.register("pre_run_cell", _release)  # which does nothing the second time
        _releases.setdefault(cell, []).append(release)


def _release(cell: Any) -> None:
    for release in _releases.pop(cell.cell_id, ()):
        release()


def free(widget: Any) -> None:
    """Close a widget with its children and its layout, which is a widget of its own."""
    for child in getattr(widget, "children", ()):
        free(child)
    widget.layout.close()
    widget.close()
