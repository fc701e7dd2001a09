"""The results of verbs, as the command prints them."""

import sys
from dataclasses import asdict
from typing import Any

from adf_nb.api.factory import Factory
from adf_nb.api.patterns import Pattern, Patterns
from adf_nb.api.run import Run
from adf_nb.formats.export import Exported
from adf_nb.model.durations import in_words

_ROWS = 200
_STYLES = {"Succeeded": "green", "Failed": "bold red", "TimedOut": "bold red"}


def as_json(result: Any) -> dict[str, Any]:
    if isinstance(result, Factory):
        return {"pipelines": list(result), "problems": [asdict(problem) for problem in result.problems]}
    if isinstance(result, Pattern):
        return {"name": result.name, "promise": result.promise, "cell": result.cell}
    if isinstance(result, Patterns):
        return {"patterns": [as_json(pattern) for pattern in result]}
    if isinstance(result, Exported):
        return {"files": result.files, "lacks": [asdict(lack) for lack in result.lacks]}
    if not isinstance(result, Run):
        return {"pipelines": result.table.columns, "outcomes": [asdict(row) for row in result.table.rows]}
    fields = ("pipeline", "name", "type", "status", "attempt", "iteration", "input", "output", "error")
    return {
        "pipeline": result.pipeline,
        "status": result.status,
        "error": result.error,
        "seconds": result.duration.total_seconds(),
        "why": str(result.why()),
        "variables": result._world.secrets.mask(result.variables),
        "assumptions": result.assumptions,
        "disagreements": result.disagreements,
        "activity_runs": [
            {name: getattr(row, name) for name in fields}
            | {"start": row.start.isoformat(), "seconds": row.duration.total_seconds()}
            for row in result.activity_runs
        ],
    }


def print_text(result: object) -> None:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 200)
    if not isinstance(result, Run):
        console.print(repr(result), soft_wrap=True)
        return
    table = Table("Pipeline", "Activity", "Status", "Iteration", "Attempt", "Start", "Took", box=SIMPLE_HEAD)
    rows = result.activity_runs
    for row in rows[:_ROWS]:
        status, iteration = (
            Text(row.status, _STYLES.get(row.status, "dim")),
            "" if row.iteration is None else str(row.iteration),
        )
        times = in_words(row.start - result.scenario.start_time), in_words(row.duration)
        table.add_row(row.pipeline, row.name, status, iteration, str(row.attempt), *times)
    console.print(table)
    if len(rows) > _ROWS:
        console.print(f"{len(rows) - _ROWS:,} more activity runs are left out. --json prints them all.\n")
    console.print(
        f"{result.pipeline}: {result.status} after {in_words(result.duration)}", style=_STYLES.get(result.status)
    )
    console.print(str(result.why()), soft_wrap=True)
    if assumed := [f"- {each}" for each in result.assumptions if each.kind != "unreached"]:
        console.print("\n".join(["", "Assumed:", *assumed]), soft_wrap=True)
