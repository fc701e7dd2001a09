"""One pipeline under experiment: its scenario, its run, and where in it the user is looking. It knows no widget."""

from dataclasses import asdict
from typing import Any, Self

from adf_nb.engine.clock import to_timedelta
from adf_nb.engine.explain import Explanation, Line, explain
from adf_nb.engine.secrecy import without_secrets
from adf_nb.engine.simulation import Simulation
from adf_nb.model.definition import Definition, Scope, Step
from adf_nb.model.durations import in_words
from adf_nb.model.program import Program
from adf_nb.model.scenario import Scenario
from adf_nb.views.details import details
from adf_nb.views.graph import Graph
from adf_nb.views.paint import Paint, blank, paint
from adf_nb.views.prediction import question


class Bench:
    def __init__(self, program: Program, scenario: Scenario, simulation: Simulation | None = None) -> None:
        self.program, self.scenario = program, scenario
        self.simulation = simulation
        """None for a pipeline that ADF would reject."""
        self.calls: list[Step] = []
        """The Execute Pipeline steps that lead from the root to the pipeline on show."""
        self.selected: Step | None = None
        self.selected_record: int | None = None
        self.veiled = False
        """Nothing of the result is shown, so that it can be guessed."""
        self._graphs: dict[Definition, Graph] = {}

    @classmethod
    def showing(cls, simulation: Simulation) -> Self:
        return cls(simulation.program, simulation.script.scenario, simulation)

    @property
    def shown(self) -> Definition:
        return self.program.children[self.calls[-1]] if self.calls else self.program.root

    @property
    def graph(self) -> Graph:
        if self.shown not in self._graphs:
            self._graphs[self.shown] = Graph(self.shown, self.program.children)
        return self._graphs[self.shown]

    @property
    def verdict(self) -> str:
        return "Invalid" if not self.simulation else "Hidden" if self.veiled else str(self.simulation.status)

    def follow_children(self, scenario: Scenario) -> Scenario:
        """Take up any child that has been defined, or defined anew, since the last run, and fit a scenario to that."""
        program = Program(self.program.root)
        if program.children == self.program.children:
            return scenario
        self.program, self.simulation = program, None
        self.calls, self.selected, self._graphs = [], None, {}
        return scenario.restricted_to(program)

    def scenario_code(self) -> str:
        """The scenario as keywords, without secure parameters and outputs."""
        return without_secrets(self.scenario, self.program).to_code()

    def start(self, scenario: Scenario) -> Simulation | None:
        """Begin a run. A bad scenario raises, and changes nothing."""
        self.simulation = None if self.program.problems else Simulation(self.program, scenario)
        self.scenario = scenario
        return self.simulation

    def run(self, scenario: Scenario) -> None:
        before = self.scenario, self.simulation
        try:
            if simulation := self.start(scenario):
                simulation.run()
        except BaseException:
            self.scenario, self.simulation = before
            raise

    def select(self, step: Step) -> None:
        """Show its details, in its own pipeline."""
        if step.definition is not self.shown:
            self.calls = self.program.route_to(step)
        if step is not self.selected:
            self.selected, self.selected_record = step, None

    def address(self, step: Step) -> list[int]:
        return [self.program.definitions.index(step.definition), step.number]

    def step_at(self, address: list[int]) -> Step:
        return self.program.definitions[address[0]].steps[address[1]]

    def explanation(self) -> Explanation:
        if self.verdict == "Hidden":
            return Explanation([Line(question(without_secrets(self.scenario, self.program)))])
        if self.simulation:
            return explain(self.simulation)
        reasons = [Line(str(problem), "cause", 1) for problem in self.program.problems]
        return Explanation([Line("ADF would reject this pipeline, so it cannot run."), *reasons])

    def picture(self) -> tuple[Paint, Explanation]:
        explanation = self.explanation()
        if self.verdict == "Hidden":
            broken = {step for name in self.scenario.fail for step in self.program.matches(name)}
            return blank(self.shown, lambda step: ("Hidden", "", "broken" * (step in broken))), explanation
        if self.simulation:
            return paint(self.simulation, self.calls, explanation), explanation
        faulty = {problem.activity for problem in self.program.problems if problem.pipeline == self.shown.name}
        faulty |= {step.name for step in self.shown.steps if step not in step.scope.order}
        return blank(self.shown, lambda step: ("Invalid" if step.name in faulty else "NotRun", "", "")), explanation

    def duration(self) -> str:
        return in_words(to_timedelta(self.simulation.time)) if self.simulation and not self.veiled else ""

    def scene(self) -> dict[str, Any]:
        """What changes only when another pipeline is opened."""
        graph, definitions = self.graph, self.program.definitions
        return {
            "svg": graph.svg({"nodes": {}, "wires": {}, "lanes": {}}),
            "size": [graph.width, graph.height],
            "pipeline": definitions.index(self.shown),
            "trail": [self.program.root.name, *(self.program.children[call].name for call in self.calls)],
            "index": [[each.name, [step.name for step in each.steps]] for each in definitions],
        }

    def state(self) -> dict[str, Any]:
        """What changes with each click."""
        colours, explanation = self.picture()
        selected, simulation = self.selected, None if self.veiled else self.simulation
        return {
            **colours,
            "verdict": self.verdict,
            "duration": self.duration(),
            "hides": bool(explanation.hidden),
            "why": [asdict(line) for line in explanation.lines],
            "selected": selected and self.address(selected),
            "details": details(simulation, selected, self.selected_record) if simulation and selected else None,
            "assumptions": self._assumptions(simulation) if simulation else [],
        }

    def _assumptions(self, simulation: Simulation) -> list[dict[str, Any]]:
        """First the decisions that can be flipped, then the rest."""
        world = simulation.world
        about = {
            step: str(text) for (step, _), text in world.assumptions.items() if text.kind in ("branch", "iterations")
        }
        decisions = [
            {
                "text": about.get(step, f"{step.name} goes as the scenario says."),
                "step": self.address(step),
                "options": [branch.label for branch in step.branches] if isinstance(taken, Scope) else None,
                "value": step.branches.index(taken) if isinstance(taken, Scope) else taken,
                "chosen": step in world.script.branches or step in world.script.iterations,
            }
            for step, taken in world.decisions.items()
        ]
        others = (text for text in world.assumptions.values() if text.kind not in ("branch", "iterations", "unreached"))
        return [*decisions, *({"text": str(text)} for text in others)]
