"""What the lab, the monitor and the comparison share: their benches, as the browser draws them."""

from collections.abc import Sequence
from typing import Any

import traitlets

from adf_nb.model.definition import Step
from adf_nb.views import assets
from adf_nb.views.bench import Bench
from adf_nb.views.graph import Graph, legend
from adf_nb.views.paint import ALARMS, LOOKS
from adf_nb.views.twin_widget import TwinWidget


class BenchWidget(TwinWidget):
    """The browser sends `{action, bench, ...}`, which calls `_do_<action>`, and draws `scenes` and `state`.

    Both are synced whole, so that a view opened later misses nothing.
    """

    _esm = assets.read("dom.js", "viewport.js", "board.js", "details.js", "panels.js", "monitor.js", "main.js")
    _css = assets.read("graph.css", "gantt.css", "lab.css", "monitor.css")

    constants = traitlets.Dict().tag(sync=True)
    scenes: traitlets.List[Any] = traitlets.List().tag(sync=True)

    def __init__(self, benches: Sequence[Bench], kind: str) -> None:
        self._benches = benches
        self._drawn: list[tuple[Graph, list[str]]] = []
        super().__init__()
        self.constants = {"kind": kind, "tag": self._tag, "looks": LOOKS, "alarms": ALARMS, "legend": legend()}

    def _extra_state(self) -> dict[str, Any]:
        raise NotImplementedError

    def _synced(self) -> dict[str, Any]:
        states = [bench.state() for bench in self._benches]
        traits: dict[str, Any] = {
            "state": {"benches": states, "notice": self._notice, "answered": self._answered, **self._extra_state()}
        }
        drawn = [(bench.graph, bench.trail) for bench in self._benches]
        if drawn != self._drawn:
            self._drawn, traits["scenes"] = drawn, [bench.scene() for bench in self._benches]
        return traits

    @property
    def _settled(self) -> bool:
        return all(not bench.simulation or bench.simulation.finished for bench in self._benches)

    def _arguments(self, sent: dict[str, Any]) -> dict[str, Any]:
        bench = self._benches[sent.get("bench", 0)]
        return sent | {"bench": bench} | ({"step": bench.step_at(sent["step"])} if "step" in sent else {})

    def _do_ping(self, bench: Bench) -> None:
        """The answer is all that it asks for."""

    def _do_open(self, bench: Bench, step: Step) -> None:
        if step.definition is bench.shown:  # not so for the second click of a double click
            bench.calls, bench.selected = [*bench.calls, step], None

    def _do_back(self, bench: Bench, depth: int) -> None:
        bench.go_back(depth)
