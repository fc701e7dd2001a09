"""Each feature through each interface, at three sizes: `python -m benchmarks.interfaces`.

The pipeline is a mix of the usual parts. A magic is timed in a real kernel, from the request until it is idle, with its
widget drawn. A click is timed in the kernel too; `benchmarks.lab` adds the browser. The command is a new process.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from jupyter_client.manager import start_new_kernel

import adf_nb
from benchmarks.measure import ms, seconds

_STAGE = """
List{n} = Lookup(retry=1{after})
with ForEach("@activity('List{n}').output.value", batch_count=4, after=List{n}) as Each{n}:
    Copy{n} = Copy(retry=2, takes="3m")
    Mark{n} = StoredProcedure(after=Copy{n})
    Log{n} = Web(body="@{{item().name}}: @{{activity('Copy{n}').error.message}}", after=Copy{n}.failed)
with If("@greater(activity('List{n}').output.count, {n})", after=Each{n}) as Many{n}:
    Index{n} = Script()
with Else():
    Note{n} = SetVariable(note, "few")
Alert{n} = Web(after=Many{n}.failed | Many{n}.skipped)
Stop{n} = Fail("stage {n}", after=Alert{n})
Tidy{n} = Delete(after=Many{n})
Done{n} = Wait(after=Tidy{n}.completed)
"""
SIZES = (12, 120, 1200)


def mixed(size):
    """Stages of twelve activities, in chains of three."""
    stages = (_STAGE.format(n=n, after=f", after=Done{n - 1}" * bool(n % 3)) for n in range(size // 12))
    return 'note = Variable("")\n' + "".join(stages)


def in_python(text, folder):
    pipeline = adf_nb.parse(text, "p")
    lab = pipeline.lab()
    return {
        "define": lambda: adf_nb.parse(text, "p"),
        "load": lambda: adf_nb.load(folder),
        "run": lambda: str(pipeline.run(fail=["Copy0"]).why()),
        "outcomes": lambda: repr(pipeline.outcomes()),
        "check": lambda: repr(pipeline.check()),
        "compare": lambda: adf_nb.compare(pipeline, pipeline).equivalent,
        "export": pipeline.to_html,
        "click": lambda: lab._act({"action": "toggle", "step": [0, 2]}),
    }


def verbs(source, folder):
    return {
        "load": ["load", folder],
        "run": ["run", source, "--fail", "Copy0"],
        "outcomes": ["outcomes", source],
        "check": ["check", source],
        "compare": ["compare", source, source],
        "export": ["export", source, f"{folder}.html", "--overwrite"],
    }


def as_magics(text, folder, client):
    def cell(code):
        def execute():
            reply = client.execute_interactive(code, output_hook=lambda _: None)["content"]
            assert reply["status"] == "ok", reply

        return execute

    lines = {name: "%pipeline " + " ".join(words) for name, words in verbs("p", folder).items()}
    return {"define": cell(f"%%pipeline p\n{text}"), **{name: cell(line) for name, line in lines.items()}}


def as_commands(folder):
    def command(words):
        def execute():
            done = subprocess.run([sys.executable, "-m", "adf_nb", *words], capture_output=True, text=True)
            assert done.returncode < 2, done.stderr

        return execute

    return {name: command(words) for name, words in verbs(folder, folder).items()}


def main():
    manager, client = start_new_kernel(stderr=subprocess.DEVNULL)
    client.execute_interactive("%load_ext adf_nb")
    print(f"{'':<28}{'Python':>14}{'Magic':>14}{'Command':>14}")
    try:
        for size in map(int, sys.argv[1:] or SIZES):
            with tempfile.TemporaryDirectory() as temporary:
                text, folder = mixed(size), Path(temporary, "factory").as_posix()
                adf_nb.parse(text, "p").export(folder)
                interfaces = in_python(text, folder), as_magics(text, folder, client), as_commands(folder)
                for feature in interfaces[0]:
                    repeats = 3 if size < 1000 else 1
                    times = (ms(seconds(each[feature], repeats)) if feature in each else "" for each in interfaces)
                    print(f"{f'{feature}, {size:,} activities':<28}" + "".join(f"{t:>14}" for t in times), flush=True)
    finally:
        manager.shutdown_kernel(now=True)
    importing = seconds(lambda: subprocess.run([sys.executable, "-c", "import adf_nb"], check=True))
    print(f"A process that only imports adf_nb: {ms(importing)}")


if __name__ == "__main__":
    main()
