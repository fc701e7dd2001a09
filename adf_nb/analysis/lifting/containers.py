"""If, Switch and ForEach."""

from collections.abc import Hashable
from typing import Any

from adf_nb.analysis.decisions import branch_of
from adf_nb.analysis.diagrams import Cases
from adf_nb.analysis.lifting.alternatives import MAX_VALUES, Alternatives, is_lost, key_of, merged, within
from adf_nb.analysis.lifting.stage import Sheet
from adf_nb.analysis.lifting.steps import attempt
from adf_nb.analysis.lifting.walker import NOT_FOLLOWED, Walker
from adf_nb.analysis.trace import Doubt
from adf_nb.engine.attempts import conclude_container
from adf_nb.engine.decisions import tested_value
from adf_nb.engine.for_each import ASSUMED_ITEMS, queues_of
from adf_nb.engine.foresight import branch_for
from adf_nb.engine.state import Record
from adf_nb.expressions import Unknown
from adf_nb.model.definition import Scope, Step
from adf_nb.model.scenario import MAX_ITEMS

LOOP_BUDGET = 1_000
"""A loop is followed pass by pass until it has taken this many steps."""
CLOCK = "depends on the clock or on chance, and is taken as at the start of the run"


def ended_by(
    walker: Walker, sheet: Sheet, step: Step, last: Sheet, culprits: Alternatives[Record], cases: Cases
) -> Alternatives[Record]:
    """A container's records: a failed one for each culprit, and one for where there is none."""
    failures = within(culprits, cases)
    clean = cases & ~walker.space.any_of(each for _, each in failures)

    def ending(culprit: Record | None) -> Record:
        record = walker.stage.record(sheet, step)
        record.inner, last.blamed = [last], [culprit] if culprit else []
        return walker.stage.carry_out(record, lambda _: conclude_container(record, last))

    return [(ending(culprit), each) for culprit, each in [(None, clean), *failures] if each.satisfiable()]


def _refused(walker: Walker, sheet: Sheet, step: Step, given: Any, cases: Cases) -> Alternatives[Record]:
    walker.fate(step).refused |= cases
    return attempt(walker, sheet, step, given, cases)


def decide(walker: Walker, sheet: Sheet, step: Step, inputs: Alternatives[Any]) -> Alternatives[Record]:
    records: Alternatives[Record] = []
    branches: Alternatives[Scope] = []
    for given, cases in inputs:
        value = tested_value(step, given)
        if isinstance(value, Unknown):
            walker.doubt(Doubt(step, NOT_FOLLOWED), cases if is_lost(value) else walker.space.never)
            walker.fate(step).undecided |= cases
            branches += within(_open_branches(walker, step), cases)
        elif branch := branch_for(step, value):
            walker.doubt(Doubt(step, CLOCK), cases if walker.volatility.touches(step) else walker.space.never)
            branches.append((branch, cases))
        else:
            records += _refused(walker, sheet, step, given, cases)
    for branch, cases in walker.settled(step, merged(branches, id)):
        owner = walker.stage.record(sheet, step)
        inner = walker.walk(Sheet(walker.stage, walker.run, branch, owner, sheet.item, sheet.iteration), cases)
        records += ended_by(walker, sheet, step, inner, inner.culprits, cases)
    return records


def _open_branches(walker: Walker, step: Step) -> Alternatives[Scope]:
    """A branch that the scenario gives for one step holds for the identical tests too."""
    decision, given = walker.space.decision_of[step], walker.stage.script.branches
    if chosen := next((given[each] for each in (step, *decision.steps) if each in given), None):
        return [(branch_of(step, chosen.choice), walker.space.always)]
    return [(branch_of(step, option), cases) for option, cases in zip(decision.options, decision.takes, strict=True)]


def for_each(walker: Walker, sheet: Sheet, step: Step, inputs: Alternatives[Any]) -> Alternatives[Record]:
    records: Alternatives[Record] = []
    for given, cases in walker.settled(step, inputs):
        items = given["items"]
        if isinstance(items, Unknown):
            walker.doubt(Doubt(step, NOT_FOLLOWED), cases if is_lost(items) else walker.space.never)
            count = walker.stage.script.iterations.get(step, ASSUMED_ITEMS)
            items = [items] * count
        elif walker.volatility.touches(step):
            walker.doubt(Doubt(step, CLOCK), cases)
        if not isinstance(items, list) or len(items) > MAX_ITEMS:
            records += _refused(walker, sheet, step, given, cases)
        elif not items:
            records += attempt(walker, sheet, step, {**given, "items": []}, cases)
        else:
            records += _Iterations(walker, sheet, step, cases).of(items, parallel=queues_of(given) > 1)
    return records


class _Iterations:
    """An item that cannot go otherwise than an earlier one is passed over."""

    def __init__(self, walker: Walker, sheet: Sheet, step: Step, cases: Cases) -> None:
        self.walker, self.sheet, self.step, self.cases = walker, sheet, step, cases
        self.owner, self.body = walker.stage.record(sheet, step), step.branches[0]
        self.sheets: list[Sheet] = []

    def of(self, items: list[Any], parallel: bool) -> Alternatives[Record]:
        walker, stage, variables = self.walker, self.walker.stage, self.walker.variables
        limit, began, first_supplied = stage.visits + LOOP_BUDGET, stage.spent, stage.world.supplied
        seen: set[Hashable] = set()
        shapes: set[Hashable] = set()
        before = variables.values
        keeps_state = any(inner.writes for inner in self.body.walk())
        for index, item in enumerate(items):
            if stage.visits <= limit:
                if not (keeps_state or stage.world.supplied > first_supplied) and key_of(item) in seen:
                    continue
                seen.add(key_of(item))
            elif _shape(item) in shapes and index < len(items) - 1:
                continue
            shapes.add(_shape(item))
            before, variables.parallel = dict(variables.values), (self.step, index) if parallel else (None, 0)
            inner = Sheet(stage, walker.run, self.body, self.owner, item, index)
            self.sheets.append(walker.walk(inner, self.cases))
        variables.parallel = (None, 0)
        stage.spent += (stage.spent - began) * (len(items) - len(self.sheets)) // len(self.sheets)
        if stage.visits > limit and len(self.sheets) < len(items):
            self._approximate(before)
        # From outside, the last iteration to finish is read (C46), and in a parallel loop that may be any.
        lasts = self.sheets[::-1][:MAX_VALUES] if parallel and self._is_read_from_outside() else self.sheets[-1:]
        culprits = self._culprits(parallel)
        return [each for last in lasts for each in ended_by(walker, self.sheet, self.step, last, culprits, self.cases)]

    def _is_read_from_outside(self) -> bool:
        inside = {step.name.lower() for step in self.body.walk()}
        outside = (step for step in self.step.definition.steps if step.name.lower() not in inside)
        return any(name.lower() in inside for step in outside for name in step.reads.activities)

    def _approximate(self, before: dict[str, Alternatives[Any]]) -> None:
        """Past the budget, one item stood for all of its shape."""
        walker, relevance, inside = self.walker, self.walker.relevance, list(self.body.walk())
        walker.variables.lose_changes(before, self.cases)
        written = {step.writes for step in inside}
        if any(
            step in relevance.item_readers or relevance.variables_read.get(step, set()) & written for step in inside
        ):
            walker.doubt(Doubt(self.step, "has too many items to follow each"), self.cases)

    def _culprits(self, parallel: bool) -> Alternatives[Record]:
        """The first iteration to fail is blamed, and in a parallel loop that may be any."""
        clean = self.cases
        found: Alternatives[Record] = []
        for sheet in self.sheets:
            found += sheet.culprits if parallel else within(sheet.culprits, clean)
            clean &= ~sheet.fails
        return merged(found, lambda record: (record.step, key_of(record.error)))


def _shape(value: Any) -> Any:
    """The type of a value and, of an object, the names and shapes of its fields."""
    return tuple((key, _shape(item)) for key, item in value.items()) if isinstance(value, dict) else type(value)
