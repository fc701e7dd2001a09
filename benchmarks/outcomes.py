"""The analysis of all failures: `python -m benchmarks.outcomes [FOLDER OF FACTORIES]`."""

import sys
from pathlib import Path
from random import Random
from time import perf_counter

import adf_nb
from benchmarks.engine import chain
from benchmarks.measure import ms, report, seconds


def fan_out(size):
    return "".join(f"A{n} = Copy()\nH{n} = Web(after=A{n}.failed)\n" for n in range(size // 2))


def joined_fan_out(size):
    """Do-If-Skip-Else branches between one start and one end."""
    width = (size - 2) // 3
    branches = (
        f"A{n} = Copy(after=Start)\nH{n} = Web(after=A{n}.failed)\nN{n} = Web(after=A{n})\n" for n in range(width)
    )
    ends = ", ".join(f"N{n}.completed | N{n}.skipped" for n in range(width))
    return f"Start = Lookup()\n{''.join(branches)}End = Web(after=[{ends}])"


def behind_a_barrier(size):
    """Each handler waits until all the work has ended."""
    width = (size - 1) // 2
    barrier = f"All = Wait(after=[{', '.join(f'A{n}.completed' for n in range(width))}])\n"
    return barrier + "".join(f"A{n} = Copy()\nH{n} = Web(after=A{n}.failed & All)\n" for n in range(width))


def status_test(size):
    names = [f"A{n}" for n in range(size - 2)]
    return (
        "".join(f"{name} = Copy()\n" for name in names) + f"with If(any_failed({', '.join(names)})):\n  Alert = Web()"
    )


def layers(size, width=6):
    """Each step waits for two of the layer above, with conditions drawn by chance."""
    rng, lines = Random(0), []
    for n in range(size):
        above = rng.sample(range(n - n % width - width, n - n % width), 2) if n >= width else []
        edges = (f"A{each}.{rng.choice(['succeeded', 'succeeded', 'completed', 'failed'])}" for each in above)
        lines.append(f"A{n} = Copy(after=[{', '.join(edges)}])")
    return "\n".join(lines)


def counted(pipeline):
    outcomes = pipeline.outcomes()
    return outcomes.count("Succeeded"), outcomes.inexact


def shapes():
    for shape in (chain, fan_out, joined_fan_out, behind_a_barrier, status_test, layers):
        for size in (120,) if shape is status_test else (120, 1200):
            pipeline = adf_nb.parse(shape(size))
            time, run = seconds(lambda: counted(pipeline), 5 if size == 120 else 1), seconds(pipeline.run)
            exact = ", not exact" * bool(counted(pipeline)[1])
            goal = f"{time / run:,.0f} runs{exact}" + " (goal: 50 ms, 200 runs)" * (size == 120)
            report(f"{shape.__name__}, {size:,} activities: outcomes and a count", ms(time), goal)
            if size == 120:
                report("  with its table", ms(seconds(lambda: repr(pipeline.outcomes()), 3)))


def real(folder):
    times = []
    for each in sorted(path for path in folder.iterdir() if path.is_dir()):
        for pipeline in (pipeline for pipeline in adf_nb.load(each).values() if not pipeline.problems):
            start = perf_counter()
            _, inexact = counted(pipeline)
            times.append((perf_counter() - start, pipeline.name, bool(inexact)))
    times.sort()
    report(f"{len(times)} real pipelines, first call: median", ms(times[len(times) // 2][0]))
    report(f"  slowest, {times[-1][1]}", ms(times[-1][0]), "goal: 250 ms")
    report("  not exact", str(sum(inexact for _, _, inexact in times)))


if __name__ == "__main__":
    shapes()
    for argument in sys.argv[1:]:
        real(Path(argument))
