"""Visiting a step of any type: its input, its fault, and then whatever its type does."""

from collections.abc import Callable
from functools import partial
from typing import Any

from adf_nb.analysis.diagrams import Cases
from adf_nb.analysis.lifting.alternatives import Alternatives, holds_lost
from adf_nb.analysis.lifting.calls import Calls
from adf_nb.analysis.lifting.containers import decide, for_each
from adf_nb.analysis.lifting.evaluation import lift, lift_call, lift_fields
from adf_nb.analysis.lifting.stage import Sheet, Stage
from adf_nb.analysis.lifting.steps import attempt, carry_out
from adf_nb.analysis.lifting.until import until
from adf_nb.analysis.lifting.walker import Walker
from adf_nb.analysis.trace import Doubt, Trace
from adf_nb.engine.flow import refuse
from adf_nb.engine.state import Record
from adf_nb.errors import ExpressionError, LimitError
from adf_nb.expressions import Evaluator
from adf_nb.model.definition import Step

MAX_VISITS = 200_000

_Enter = Callable[[Walker, Sheet, Step, Alternatives[Any]], Alternatives[Record]]
_CONTAINERS: dict[str, _Enter] = {"IfCondition": decide, "Switch": decide, "ForEach": for_each, "Until": until}


def trace_of(stage: Stage) -> Trace:
    return Walker(stage, stage.root, _Visitor(stage)).trace


class _Visitor:
    def __init__(self, stage: Stage) -> None:
        self.stage, self.calls = stage, Calls()
        self._inputs: dict[Step, Evaluator] = {}

    def __call__(self, walker: Walker, sheet: Sheet, step: Step, cases: Cases) -> Alternatives[Record]:
        if self.stage.visits > MAX_VISITS:
            raise LimitError(f"The analysis passed adf-nb's limit of {MAX_VISITS:,} steps at '{step.name}'.")
        self._check_outputs(walker, step, cases)
        records: Alternatives[Record] = []
        inputs: Alternatives[Any] = []
        for given, each in walker.evaluate(sheet, step, self._input(walker, sheet, step), cases):
            if isinstance(given, ExpressionError):
                walker.fate(step).refused |= each
                records += attempt(walker, sheet, step, {}, each, start=partial(refuse, error=given))
            else:
                inputs.append((given, each))
        enter = self.calls if step in self.stage.program.children else _CONTAINERS.get(step.type)
        if enter is None:
            return records + carry_out(walker, sheet, step, inputs)
        unstruck = []
        for given, each in inputs:
            for fault, both in self.stage.faults(step, each):
                if fault:
                    records += attempt(walker, sheet, step, given, both, fault)
                else:
                    unstruck.append((given, both))
        return records + enter(walker, sheet, step, unstruck)

    def _input(self, walker: Walker, sheet: Sheet, step: Step) -> Evaluator:
        reads = step.reads
        if not (
            reads.variables or reads.activities or reads.computed_names or walker.has_lost or holds_lost(sheet.item)
        ):
            return step.evaluate_input  # it is the same in all scenarios
        if step not in self._inputs:
            if child := self.stage.program.children.get(step):
                self._inputs[step] = lift_call(step.input_settings, self.stage.relevances[child].parameters)
            else:
                self._inputs[step] = lift_fields(
                    step.input_settings, lambda _, value: lift(value, vague=step.does_work)
                )
        return self._inputs[step]

    def _check_outputs(self, walker: Walker, step: Step, cases: Cases) -> None:
        """A list of outputs is used up one execution at a time, so the executions must be the same in all scenarios."""
        if len(self.stage.world.roles[step].outputs or ()) > 1:
            always = self.stage.reached.get(step, cases)
            walker.doubt(Doubt(step, "has a list of outputs, and is not executed equally often"), cases & ~always)
            self.stage.reached[step] = always & cases
