"""The words of a goal, such as `if any copy fails, Alert runs and the run fails`."""

import re
from dataclasses import dataclass

from adf_nb.errors import GoalError

_VERBS = {
    "fails": r"fails?|is red|ends red",
    "succeeds": r"succeeds?|works?|is green|ends green|stays green",
    "runs": r"runs?",
    "times out": r"times? out",
    "is skipped": r"(?:is|are|be) skipped",
}
_CLAUSE = re.compile(
    r"""\s*(?P<subject>(?:"[^"]*"|.)+?)\s+(?:(?:still|must|should|always|all|both)\s+)?"""
    r"(?P<negation>(?:(?:does|do)\s+)?not\s+|(?:doesn|don)['’]t\s+|never\s+)?"
    rf"(?P<verb>{'|'.join(_VERBS.values())})"
    r"\s*(?P<link>,?\s*\b(?:then|and|but|or)\b|,|$)",
    re.IGNORECASE,
)
_OPENING = re.compile(r"(?:if|when|whenever)\s", re.IGNORECASE)
_FORM = "Write, for example: if any copy fails, Alert runs and the run fails"
MAX_LINE = 1_000


@dataclass(frozen=True)
class Clause:
    subject: str
    verb: str
    negated: bool


Condition = list[list[Clause]]
"""It holds if all the clauses of one of its lists do."""


@dataclass(frozen=True)
class Demand:
    text: str
    premise: Condition | None
    conclusion: Condition


def read_goal(text: str) -> list[Demand]:
    """One demand for each line, or for each part of one between semicolons."""
    if not isinstance(text, str) or not (lines := [each.strip(" \t\r.") for each in re.split(r"[\n;]", text)]):
        raise GoalError(f"A goal is text. {_FORM}")
    if not any(lines):
        raise GoalError(f"The goal is empty. {_FORM}")
    return [_demand(" ".join(line.split())) for line in lines if line]


def _demand(line: str) -> Demand:
    if len(line) > MAX_LINE:
        raise GoalError(f"A line of a goal has at most {MAX_LINE:,} characters, and '{line[:40]}…' has more.")
    opening = _OPENING.match(line)
    conditions: list[Condition] = [[[]]]
    position, link = opening.end() if opening else 0, "and"
    while link:
        if not (clause := _CLAUSE.match(line, position)):
            verbs = "fails, succeeds, runs, does not run, is skipped or times out"
            rest = line[position:].strip()
            cause = f"'{rest}' does not end in one of: {verbs}" if rest else "something is missing at the end"
            raise GoalError(f"In the goal '{line}', {cause}. {_FORM}")
        verb = next(name for name, pattern in _VERBS.items() if re.fullmatch(pattern, clause["verb"], re.IGNORECASE))
        conditions[-1][-1].append(Clause(clause["subject"].strip(), verb, bool(clause["negation"])))
        position, link = clause.end(), clause["link"].lower().lstrip(", ") or clause["link"]
        if link in (",", "then") and opening and len(conditions) == 1:
            conditions.append([[]])
        elif link == "or":
            conditions[-1].append([])
    if opening and len(conditions) == 1:
        raise GoalError(f"The goal '{line}' needs a comma between its 'if' part and what must then happen. {_FORM}")
    return Demand(line, conditions[0] if opening else None, conditions[-1])
