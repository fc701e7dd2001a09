"""Labs side by side, above the table of their outcomes."""

from collections.abc import Sequence
from typing import Any

from adf_nb.model.definition import Definition, Step
from adf_nb.model.program import Program
from adf_nb.model.scenario import Scenario
from adf_nb.model.shared_scenario import check_names
from adf_nb.views.bench import Bench
from adf_nb.views.outcome_table import OutcomeTable
from adf_nb.views.still import still_bundle
from adf_nb.views.widget import BenchWidget


class Comparison(BenchWidget):
    """Made by `compare`. `table` holds the outcomes, and `scenario` is the one on show."""

    def __init__(self, definitions: Sequence[Definition], scenario: Scenario) -> None:
        programs = [Program(definition) for definition in definitions]
        check_names(programs, scenario)
        self._benches = [Bench(program, scenario) for program in programs]
        self._initial = scenario
        self._run(scenario)
        self.table = OutcomeTable(programs, scenario)
        super().__init__(self._benches, "comparison")

    @property
    def equivalent(self) -> bool | None:
        """Whether two pipelines end alike and do the same outside work in every scenario. None if that is not known."""
        return self.table.equivalence.holds if self.table.equivalence else None

    @property
    def difference(self) -> tuple[Scenario, Scenario] | None:
        """The smallest scenario in which two pipelines differ, as each of them takes it."""
        return self.table.equivalence.scenarios if self.table.equivalence else None

    def __repr__(self) -> str:
        verdicts = [f"{bench.program.root.name}: {bench.verdict}" for bench in self._benches]
        return "\n".join([*verdicts, "", repr(self.table)])

    def _run(self, scenario: Scenario) -> None:
        for bench in self._benches:
            bench.run(scenario.restricted_to(bench.program))
        self.scenario = scenario

    def _twin(self) -> dict[str, str]:
        return still_bundle(self._benches, repr(self), self.table, self._tag)

    def _extra_state(self) -> dict[str, Any]:
        table, shown = self.table, tuple(bench.scenario for bench in self._benches)
        rows = [
            {"label": row.label, "verdicts": row.verdicts, "remarks": row.remarks, "current": row.scenarios == shown}
            for row in table.rows
        ]
        return {"table": {"columns": table.columns, "rows": rows, "footnote": table.footnote, "proof": table.proof}}

    def _do_toggle(self, bench: Bench, step: Step) -> None:
        self._run(self.scenario.toggled(bench.program, step))

    def _do_row(self, bench: Bench, index: int) -> None:
        row = self.table.rows[index]
        for each, scenario in zip(self._benches, row.scenarios, strict=True):
            each.run(scenario)
        self.scenario = self._initial.replace(fail=row.fail)

    def _do_reset(self, bench: Bench) -> None:
        self._run(self._initial)
