"""A progress bar that appears only if the work turns out to be long."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic

DELAY = 1.0


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with the amount done and the total. It draws in a notebook or on a terminal."""
    due = monotonic() + DELAY
    draw: Callable[[int, int], object] | None = None
    with ExitStack() as stack:

        def report(done: int, total: int) -> None:
            nonlocal due, draw
            if monotonic() >= due:
                draw = draw or (_in_notebook if _in_a_kernel() else _on_terminal)(label, stack)
                draw(done, total)
                due = monotonic() + 0.1

        yield report


def _in_a_kernel() -> bool:
    """Without importing IPython, which is slow. A script may well have imported it, and be in no kernel."""
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def _in_notebook(label: str, stack: ExitStack) -> Callable[[int, int], object]:
    from IPython.display import display

    nothing = {"text/plain": ""}
    handle = display(nothing, raw=True, display_id=True)
    stack.callback(handle.update, nothing, raw=True)
    return lambda done, total: handle.update(
        {"text/html": f'{label} <progress value="{done}" max="{total}"></progress> {done:,} of {total:,}'}, raw=True
    )


def _on_terminal(label: str, stack: ExitStack) -> Callable[[int, int], object]:
    from rich.console import Console
    from rich.progress import Progress

    bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()))
    task = bar.add_task(label)
    return lambda done, total: bar.update(task, completed=done, total=total)
