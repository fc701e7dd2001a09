"""The order of steps: that in which the analysis takes them, and which of them surely come before which."""

from collections.abc import Iterator

from adf_nb.model.definition import Definition, Scope, Step
from adf_nb.model.program import Program


def depth_first(scope: Scope) -> list[Step]:
    """Each step as soon as its parents are placed. A diagram is small when related variables are close together."""
    waiting, stack, order = [len(step.incoming) for step in scope.steps], scope.roots[::-1], []
    while stack:
        order.append(step := stack.pop())
        for edge in reversed(step.outgoing):
            waiting[edge.child.index] -= 1
            if not waiting[edge.child.index]:
                stack.append(edge.child)
    return order


def active_steps(program: Program) -> Iterator[Step]:
    """The steps that are neither inactive nor inside one that is, depth first, with each child at its first call."""
    seen: set[Definition] = set()

    def walk(scope: Scope) -> Iterator[Step]:
        for step in depth_first(scope):
            if not step.inactive_mark:
                yield step
                for branch in step.branches:
                    yield from walk(branch)
                if (child := program.children.get(step)) and child not in seen:
                    seen.add(child)
                    yield from walk(child.body)

    return walk(program.root.body)


class Precedence:
    """Answers for two steps of one pipeline, within one iteration of any loop around them."""

    def __init__(self) -> None:
        self._ancestors: dict[Scope, list[int]] = {}

    def before(self, first: Step, second: Step) -> bool:
        """Whether `first` has ended when `second` starts."""
        return self._above(*_siblings(first, second))

    def side_by_side(self, one: Step, other: Step) -> bool:
        one, other = _siblings(one, other)
        return one is not other and not self._above(one, other) and not self._above(other, one)

    def _above(self, first: Step, second: Step) -> bool:
        if (masks := self._ancestors.get(scope := second.scope)) is None:
            self._ancestors[scope] = masks = [0] * len(scope.steps)
            for step in scope.order:
                for edge in step.incoming:
                    masks[step.index] |= masks[edge.parent.index] | 1 << edge.parent.index
        return bool(masks[second.index] >> first.index & 1)


def _siblings(one: Step, other: Step) -> tuple[Step, Step]:
    """The steps that are, or that hold, these two in the innermost scope that has both."""
    if one.scope is other.scope:
        return one, other
    around = {step.scope: step for step in other.enclosing()}
    return next((step, around[step.scope]) for step in one.enclosing() if step.scope in around)
