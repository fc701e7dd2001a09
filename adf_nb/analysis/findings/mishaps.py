"""What one failure brings on later: a read of something that is not there, or a loop that never ends."""

from collections.abc import Iterator
from functools import partial

from adf_nb.analysis.findings.evidence import Evidence, failures
from adf_nb.analysis.findings.rules import Flaw, flaw
from adf_nb.analysis.findings.steps import quoted_names
from adf_nb.engine.clock import to_timedelta
from adf_nb.engine.context import FrameContext
from adf_nb.engine.simulation import Simulation
from adf_nb.engine.state import Record
from adf_nb.formats.cell.converters import quoted
from adf_nb.model.definition import Step
from adf_nb.model.durations import in_words
from adf_nb.model.scenario import Fault
from adf_nb.model.status import FAILED, INACTIVE, SKIPPED, SUCCEEDED, TIMED_OUT
from adf_nb.model.vocabulary import CONTROL_TYPES

_STATES = {
    SUCCEEDED: "succeeds",
    FAILED: "fails",
    SKIPPED: "is skipped",
    TIMED_OUT: "times out",
    INACTIVE: "is inactive",
}


def missing_output(reader: Step, evidence: Evidence) -> Iterator[Flaw]:
    analysis, fate = evidence.analysis, evidence.analysis.fate(reader)
    reads = [
        (reader.definition.by_name[name.lower()], field)
        for name, fields in reader.reads.activities.items()
        for field in sorted(fields & {"output", "error"})
        if name.lower() in reader.definition.by_name
    ]
    # An Until whose test trips over a failure in its body fails, as it would have for that failure.
    polled = [other for other, _ in reads if other is not reader and reader in other.enclosing()]
    for other, field in reads:
        there = analysis.fate(other).succeeded if field == "output" else analysis.fate(other).failed
        there |= analysis.failing(reader.branches[0]) if other in polled else analysis.space.never
        child = evidence.program.children.get(other)
        if child and field == "output" and any(step.returns and step.handles_failure for step in child.steps):
            there |= analysis.fate(other).failed  # it means to return its error, and C31 is only our ruling
        if witness := evidence.witness(fate.refused & ~there, partial(_refused_over, reader, other)):
            source = _source(witness.record, other)
            state = _STATES[source.status] if source else "is not reached"
            message = (
                f"'{reader.name}' reads the {field} of '{other.name}', and fails when that {state} and so has none."
            )
            advice = f"Test its status first, or read the fields of its {field} with ?. and allow for null."
            assumed = other.calls and source and source.status is FAILED  # that a failed child returns nothing (C31)
            yield flaw(
                "missing-output", reader, f"{message} {advice}", "warning" if assumed else None, witness.scenario
            )
            return
    for other in (other for other, field in reads if field == "output" and other not in polled):
        yield from _after_failure(reader, other, evidence)


def _after_failure(reader: Step, other: Step, evidence: Evidence) -> Iterator[Flaw]:
    """What a failed activity outputs is unknown. A Copy reports its counts, and a handler expects what it gets."""
    analysis = evidence.analysis
    runs, source = analysis.fate(reader).runs, analysis.fate(other)
    if other.type in (*CONTROL_TYPES, "Copy") or not (runs & source.succeeded).satisfiable():
        return
    cases = runs & source.failed & analysis.space.breaks(other)
    if witness := evidence.witness(cases, partial(_refused_over, reader, other), {other: Fault(output={})}):
        message = f"'{reader.name}' also runs when '{other.name}' fails, and reads a field of its output."
        advice = "A failed activity may not have that field. Test its status first, or use ?. and allow for null."
        yield flaw("missing-output", reader, f"{message} {advice}", "warning", witness.scenario)


def _source(reader: Record, other: Step) -> Record | None:
    frame = reader.inner[-1] if reader.step.type == "Until" and reader.inner else reader.frame
    return FrameContext(frame).record_of(other)


def _refused_over(reader: Step, other: Step, simulation: Simulation) -> Record | None:
    for record in failures(simulation, reader):
        cause, _, expression = record.cause.lower().partition(" (at character ")
        named = quoted(other.name.lower())
        if named in cause or ("null" in cause and named in expression):
            return record
    return None


def spinning_loop(loop: Step, evidence: Evidence) -> Iterator[Flaw]:
    """A decision that is pinned the wrong way also makes a loop spin, but that is the analysis and not the pipeline."""
    analysis, space, fate = evidence.analysis, evidence.analysis.space, evidence.analysis.fate(loop)
    if not fate.spins.satisfiable():
        return

    def shows(simulation: Simulation) -> Record | None:
        return next((record for record in failures(simulation, loop) if record.status is TIMED_OUT), None)

    calm = fate.runs & space.at_most(0)
    anyway = (calm & fate.spins).exists(space.all_of(map(space.breaks, analysis.can_fail)))
    always = calm.satisfiable() and not (calm & ~fate.spins).satisfiable()
    if witness := evidence.witness(calm if always else fate.spins & ~anyway, shows):
        record, failing = witness.record, list(map(evidence.program.find, witness.scenario.fail))
        ending = f"its timeout, after {in_words(to_timedelta((record.end or 0) - record.start))}"
        if failing:
            message = (
                f"When {quoted_names(failing)} {'keep' if len(failing) > 1 else 'keeps'} failing, '{loop.name}' "
                f"repeats until {ending}. A failure does not end an Until: make its test true on the failure path too."
            )
        else:
            message = f"Even when nothing fails, the test of '{loop.name}' stays false, and it repeats until {ending}."
        yield flaw("spinning-loop", loop, message, scenario=witness.scenario)
