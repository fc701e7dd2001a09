"""How a run displays with no widget."""

from adf_nb.engine.history import History
from adf_nb.engine.simulation import Simulation
from adf_nb.views.activity_table import ActivityTable
from adf_nb.views.bench import Bench
from adf_nb.views.gantt import Chart
from adf_nb.views.still import chart_bundle, still_bundle


class Gantt:
    """Made by `Run.gantt`. It prints as text and displays as a picture."""

    def __init__(self, simulation: Simulation) -> None:
        chart = Chart(History(simulation.world), simulation.frame)
        self._bundle = chart_bundle(chart, simulation.program.root.name)

    @property
    def svg(self) -> str:
        """A whole SVG document."""
        return self._bundle["image/svg+xml"]

    def __repr__(self) -> str:
        return self._bundle["text/plain"]

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return dict(self._bundle)


def run_bundle(simulation: Simulation, heading: str) -> dict[str, str]:
    """Its graph and the reason for its verdict, above its activity runs."""
    bench = Bench.showing(simulation)
    bundle = still_bundle([bench], f"{heading}\n{bench.explanation()}")
    return bundle | {"text/html": bundle["text/html"] + ActivityTable().html(bench.history, simulation.frame)}
