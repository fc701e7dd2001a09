"""What a run did to each part of one pipeline's graph, over all the iterations and calls that lead there."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from adf_nb.engine import rules
from adf_nb.engine.explain import Explanation
from adf_nb.engine.simulation import Simulation
from adf_nb.engine.state import Frame, Record
from adf_nb.model.definition import DECISIONS, Definition, Edge, Scope, Step
from adf_nb.model.status import CANCELLED, FAILED, IN_PROGRESS, INACTIVE, SKIPPED, SUCCEEDED, TIMED_OUT

LOOKS = {
    "Succeeded": ("Succeeded", "M-3.2 0.2L-1 2.6L3.3-2.4"),
    "Failed": ("Failed", "M-2.6-2.6L2.6 2.6M2.6-2.6L-2.6 2.6"),
    "TimedOut": ("Timed out", "M0-3.6V0.4L2.8 1.8"),
    "Skipped": ("Skipped", "M-3-2.6L-0.6 0L-3 2.6M0.8-2.6L3.2 0L0.8 2.6"),
    "Inactive": ("Inactive", "M-3 0H3"),
    "Cancelled": ("Cancelled", "M-1.8-1.8H1.8V1.8H-1.8Z"),
    "InProgress": ("Running", "M-1.4-2.4L2.4 0L-1.4 2.4Z"),
    "Pending": ("Waiting", ""),
    "NotRun": ("Not run", ""),
    "Hidden": ("?", ""),
    "Invalid": ("Invalid", "M0-3.4V0.6M0 3.2V3.3"),
}
"""The word and the glyph of each `data-status`, so that colour is never the only cue."""

_MOST_TELLING = (IN_PROGRESS, CANCELLED, TIMED_OUT, FAILED, SUCCEEDED, INACTIVE, SKIPPED)

ALARMS = {"disputed": "ADF differed", "hidden": "hidden failure"}
"""The flags that put a label on a node. The first that it has is shown."""

Paint = dict[str, Any]
"""`nodes` maps a step's number to its status, note and flags; `wires` and `lanes` map a key to its flags."""


def wire_key(edge: Edge, condition: str) -> str:
    return f"{edge.parent.number}-{edge.child.number}-{condition}"


def lane_key(step: Step, branch: Scope) -> str:
    return f"{step.number}-{step.branches.index(branch)}"


def blank(definition: Definition, look: Callable[[Step], tuple[str, str, str]]) -> Paint:
    """For a graph with no run to show."""
    return {"nodes": {str(step.number): look(step) for step in definition.steps}, "wires": {}, "lanes": {}}


def _records(frames: Sequence[Frame], step: Step) -> list[Record]:
    return [record for frame in frames if (record := frame.records[step.index])]


def _frames_inside(records: Sequence[Record], scope: Scope) -> Iterator[Frame]:
    return (frame for record in records for frame in record.inner if frame.scope is scope)


def _frames_of(scope: Scope, bodies: list[Frame]) -> list[Frame]:
    return (
        list(_frames_inside(_records(_frames_of(scope.owner.scope, bodies), scope.owner), scope))
        if scope.owner
        else bodies
    )


def paint(simulation: Simulation, calls: Sequence[Step], explanation: Explanation) -> Paint:
    """`calls` leads from the root to the pipeline on show."""
    bodies, scope = [simulation.frame], simulation.program.root.body
    for call in calls:
        scope = simulation.program.children[call].body
        bodies = list(_frames_inside(_records(_frames_of(call.scope, bodies), call), scope))
    painter = _Painter(simulation, explanation)
    painter.scope(scope, bodies, bodies)
    return {"nodes": painter.nodes, "wires": painter.wires, "lanes": painter.lanes}


class _Painter:
    def __init__(self, simulation: Simulation, explanation: Explanation) -> None:
        self.world, self.explanation = simulation.world, explanation
        self.idle = "NotRun" if simulation.finished else "Pending"
        self.hidden = set(explanation.hidden)
        self.hiding = {call for step in self.hidden for call in simulation.program.route_to(step)}
        self.nodes: dict[str, tuple[str, str, str]] = {}
        self.wires: dict[str, str] = {}
        self.lanes: dict[str, str] = {}

    def scope(self, scope: Scope, frames: list[Frame], decisive: list[Frame]) -> None:
        """Counts come from all the frames, and colours from the `decisive` ones: of an Until, the last pass (C20)."""
        for step in scope.steps:
            records = _records(frames, step)
            latest = records if decisive is frames else _records(decisive, step)
            self.node(step, records, latest)
            marks = {frame.marks[step.index] for frame in decisive} | {
                SKIPPED for record in latest[:1] if record.status is SKIPPED
            }
            for edge in step.outgoing:
                for condition in frozenset().union(*(rules.conditions_met(edge, mark) for mark in marks)):
                    self.wires[wire_key(edge, condition)] = "fired"
                for condition in edge.conditions if edge in self.explanation.edges else ():
                    key = wire_key(edge, condition)
                    self.wires[key] = f"{self.wires.get(key, '')} path".strip()
            for branch in step.branches:
                self.branch(step, branch, records, latest)

    def branch(self, step: Step, branch: Scope, records: list[Record], latest: list[Record]) -> None:
        frames = decisive = list(_frames_inside(records, branch))
        if step.type == "Until":
            decisive = [record.inner[-1] for record in latest if record.inner]
        elif latest is not records:
            decisive = list(_frames_inside(latest, branch))
        if step.type in DECISIONS:
            assumed = step in self.world.decisions and not (
                step in self.world.script.branches or step in self.world.script.observed
            )
            flags = {"taken": decisive, "open": step in self.world.decisions, "assumed": decisive and assumed}
            self.lanes[lane_key(step, branch)] = " ".join(flag for flag, holds in flags.items() if holds)
        self.scope(branch, frames, decisive)

    def node(self, step: Step, records: list[Record], latest: list[Record]) -> None:
        statuses = {record.status for record in latest}
        status = next((str(each) for each in _MOST_TELLING if each in statuses), self.idle)
        flags = {
            "broken": step in self.world.script.faults,
            "path": step in self.explanation.steps,
            "disputed": step in self.explanation.disputed,
            "hidden": step in self.hidden or step in self.hiding,
        }
        self.nodes[str(step.number)] = (
            status,
            _note(records),
            " ".join(flag for flag, holds in flags.items() if holds),
        )


def _note(records: list[Record]) -> str:
    """A few characters on how often a step ran."""
    tally = Counter(record.status for record in records)
    ran, failed = len(records) - tally[SKIPPED], tally[FAILED] + tally[TIMED_OUT]
    if ran > 1:
        return f"{failed:,}/{ran:,} ✕" if 0 < failed < ran else f"×{ran:,}"
    attempt = max((record.attempt for record in records), default=1)
    return f"try {attempt}" if attempt > 1 else ""
