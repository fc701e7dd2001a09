"""A set of scenarios in a few rows of words, each of which leaves out what makes no difference."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from adf_nb.analysis.analysis import Analysis
from adf_nb.analysis.decisions import Decision, branch_of
from adf_nb.analysis.diagrams import Cases
from adf_nb.model.scenario import Scenario
from adf_nb.wording import listing

_NAMED = 4


@dataclass
class _Pattern:
    """Conditions on some variables. Whatever it does not name is free."""

    failing: list[int] = field(default_factory=list)
    instead: list[int] = field(default_factory=list)
    """Each of these may fail in place of the first failing one."""
    working: list[int] = field(default_factory=list)
    options: dict[Decision, list[int]] = field(default_factory=dict)


def summarise(analysis: Analysis, cases: Cases, limit: int) -> tuple[list[tuple[str, Scenario]], Cases]:
    """Rows with the fewest failures first, each with its smallest scenario, and what they leave over."""
    rows, left = list[tuple[str, Scenario]](), cases
    while len(rows) < limit and (chosen := analysis.space.smallest(left)) is not None:
        pattern, covered = _widen(analysis, chosen, analysis.space.covered & ~cases)
        rows.append((_words(analysis, pattern, covered), analysis.smallest(covered & cases) or analysis.base))
        left &= ~covered
    return rows, left


def minimal(analysis: Analysis, cases: Cases) -> Iterator[Scenario]:
    """The scenarios from which no failure can be left out, those with the fewest first."""
    space = analysis.space
    while (chosen := space.smallest(cases)) is not None:
        yield analysis.scenario(chosen)
        failures = space.all_of(map(space.manager.var, sorted(chosen & space.failures.keys())))
        exactly = cases & space.only(space.failures[each].steps[0] for each in chosen & space.failures.keys())
        branches = exactly.exists(space.all_of(map(space.manager.var, sorted(space.failures))))
        cases &= ~(failures & branches)


def _widen(analysis: Analysis, chosen: set[int], outside: Cases) -> tuple[_Pattern, Cases]:
    """From one scenario to as many as can be had without one that is `outside`."""
    space, pattern = analysis.space, _Pattern()
    var, variables = space.manager.var, sorted(space.failures, reverse=True)
    conditions: dict[int | Decision, Cases] = {each: ~var(each) for each in variables if each not in chosen}
    conditions |= {each: each.takes[each.option_in(chosen)] for each in reversed(analysis.decisions)}
    conditions |= {each: var(each) for each in variables if each in chosen}
    kept = _needed(conditions, outside, space.always)

    def without(key: int | Decision) -> Cases:
        return space.all_of(cases for other, cases in kept.items() if other is not key)

    for key in [*kept][::-1]:
        if isinstance(key, Decision):
            barred = without(key) & outside
            pattern.options[key] = [n for n, takes in enumerate(key.takes) if not (barred & takes).satisfiable()]
            kept[key] = space.any_of(key.takes[n] for n in pattern.options[key])
        else:
            (pattern.failing if key in chosen else pattern.working).append(key)
    for first in pattern.failing[:1]:
        barred = without(first) & outside
        others = (each for each in variables[::-1] if each not in kept)
        pattern.instead = [each for each in others if not (barred & var(each)).satisfiable()]
        kept[first] = space.any_of(map(var, sorted([first, *pattern.instead])))
    return pattern, space.all_of(kept.values())


def _needed(conditions: dict[int | Decision, Cases], outside: Cases, always: Cases) -> dict[int | Decision, Cases]:
    """Drop each in turn, unless the others would then allow a scenario that is `outside`."""
    later = [always]
    for cases in reversed(conditions.values()):
        later.append(later[-1] & cases)
    later.pop()
    kept = {}
    for key, cases in conditions.items():
        if (outside & later.pop()).satisfiable():
            kept[key] = cases
            outside &= cases
    return kept


def _words(analysis: Analysis, pattern: _Pattern, cases: Cases) -> str:
    space, parts = analysis.space, []

    def named(variables: Sequence[int], verb: str) -> str:
        names = [analysis.program.name_of(space.failures[each].steps[0]) for each in sorted(variables)]
        return f"{listing(names, _NAMED)} {verb}{'s' * (len(names) == 1)}"

    failing, unnamed = pattern.failing, space.failures.keys() - {*pattern.failing, *pattern.instead, *pattern.working}
    free = any((analysis.fate(space.failures[each].steps[0]).runs & cases).satisfiable() for each in unnamed)
    if pattern.instead:
        parts.append(f"any of {named([failing[0], *pattern.instead], 'fail')}s")
        failing = failing[1:]
    parts += [named(failing, "fail")] if failing else []
    sums_up = pattern.working and not free and (not parts or len(pattern.working) > 2)
    if sums_up:
        parts.append("nothing else does" if parts else "nothing fails")
    elif pattern.working:
        parts.append(named(pattern.working, "work"))
    for decision, chosen in pattern.options.items():
        step = next(step for step in decision.steps if analysis.fate(step).undecided.satisfiable())
        labels = dict.fromkeys(branch_of(step, decision.options[index]).label for index in chosen)
        parts.append(f"{analysis.program.name_of(step)} takes {listing(list(labels), _NAMED, 'or')}")
    if not parts:
        return "Always"
    text = ", ".join(parts + ["the rest any"] * bool(unnamed and not sums_up))
    return text[0].upper() + text[1:] if pattern.instead or text.startswith("nothing fails") else text


def describe(scenario: Scenario, base: Scenario) -> str:
    """What a scenario adds to the one that all start from: `Load fails and Check takes True`."""
    names = [name for name in scenario.fail if name not in base.fail]
    failures = f"{listing(names)} fail{'s' * (len(names) == 1)}" if names else "nothing fails"
    branches = [
        f"{name} takes {'its default' if choice is None else repr(choice)}"
        for name, choice in scenario.branches.items()
        if name not in base.branches
    ]
    return listing([failures, *branches])
