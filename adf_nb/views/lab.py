"""The lab: one pipeline to break, play and inspect."""

from typing import Any

from adf_nb.model.definition import LOOPS, Definition, Step
from adf_nb.model.program import Program
from adf_nb.model.scenario import Fault, Scenario
from adf_nb.views.bench import Bench
from adf_nb.views.playback import Playback
from adf_nb.views.prediction import marked
from adf_nb.views.still import still_bundle
from adf_nb.views.widget import BenchWidget


class Lab(BenchWidget):
    """Made by `Pipeline.lab`. `pipeline.run(lab.scenario)` repeats what it shows."""

    def __init__(self, definition: Definition, scenario: Scenario, spelling: str, predict: bool = False) -> None:
        """`spelling` is the code by which the notebook knows the pipeline."""
        self._bench, self._initial, self._spelling = Bench(Program(definition), scenario), scenario, spelling
        self._playback = Playback(self._bench, self._show, self._report)
        self._shows_code = False
        self._predicts = self._bench.veiled = predict
        self._guess: str | None = None
        self._bench.run(scenario)
        super().__init__([self._bench], "lab")

    @property
    def scenario(self) -> Scenario:
        """The scenario on show."""
        return self._bench.scenario

    def reveal(self) -> None:
        """Show the result that `predict=True` hides."""
        self._bench.veiled = False
        self._show()

    def __repr__(self) -> str:
        return f"{self._bench.program.root.name}: {self._bench.verdict}\n{self._bench.explanation()}"

    def close(self) -> None:
        self._playback.stop()
        super().close()

    def _report(self, notice: str) -> None:
        self._notice = notice

    def _twin(self) -> dict[str, str]:
        return still_bundle([self._bench], repr(self), tag=self._tag)

    def _extra_state(self) -> dict[str, Any]:
        code = self._code() if self._shows_code else ""
        mark = marked(self._guess, self._bench.verdict)
        return {"mode": self._playback.mode, "speed": self._playback.speed, "code": code, "mark": mark}

    def _code(self) -> str:
        keywords = self._bench.scenario_code()
        return "import adf_nb\n" * ("adf_nb." in keywords) + f"{self._spelling}.run({keywords})"

    def _do_code(self, bench: Bench) -> None:
        self._shows_code = True

    def _change(self, scenario: Scenario, step: Step, *, is_fault: bool) -> None:
        if self._playback.player:
            self._playback.change(scenario, step, is_fault)
        else:
            self._run(self._bench.follow_children(scenario))

    def _run(self, scenario: Scenario) -> None:
        self._bench.run(scenario)
        self._bench.veiled, self._guess = self._predicts, None

    def _start(self, *, paused: bool) -> None:
        self._playback.start(self._bench.follow_children(self._bench.scenario), paused=paused)
        self._bench.veiled, self._guess = False, None

    def _do_guess(self, bench: Bench, verdict: str | None) -> None:
        bench.veiled, self._guess = False, verdict

    def _do_toggle(self, bench: Bench, step: Step) -> None:
        bench.select(step)
        bench.selected_record = None
        self._change(bench.scenario.toggled(bench.program, step), step, is_fault=True)

    def _do_fault(self, bench: Bench, step: Step, fault: dict[str, Any] | None) -> None:
        current = bench.scenario.fault_on(bench.program, step) or Fault()
        entry = [] if fault is None else [current.replace(**fault)]
        self._change(bench.scenario.with_entry(bench.program, "fail", step, *entry), step, is_fault=True)

    def _do_decide(self, bench: Bench, step: Step, value: int | None) -> None:
        """`value` is the index of a branch or a number of iterations; None goes back to assuming."""
        keyword = "iterations" if step.type in LOOPS else "branches"
        entry = [] if value is None else [value if step.type in LOOPS else step.branches[value].choice]
        self._change(bench.scenario.with_entry(bench.program, keyword, step, *entry), step, is_fault=False)

    def _do_select(self, bench: Bench, step: Step, record: int | None = None) -> None:
        bench.select(step)
        bench.selected_record = record

    def _do_play(self, bench: Bench) -> None:
        if player := self._playback.player:
            player.resume()
        else:
            self._start(paused=False)

    def _do_step(self, bench: Bench) -> None:
        if player := self._playback.player:
            player.step()
        else:
            self._start(paused=True)

    def _do_pause(self, bench: Bench) -> None:
        if player := self._playback.player:
            player.pause()

    def _do_cancel(self, bench: Bench) -> None:
        if player := self._playback.player:
            player.cancel()

    def _do_speed(self, bench: Bench, speed: float) -> None:
        self._playback.set_speed(speed)

    def _do_reset(self, bench: Bench) -> None:
        self._playback.stop()
        self._run(bench.follow_children(self._initial).restricted_to(bench.program))
