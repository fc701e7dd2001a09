"""Long and rough use leaves no stale picture, no task behind and no growing memory."""

import json

from playwright.sync_api import expect

from tests.browser.test_lab import node, press, shows
from tests.samples import DO_IF_ELSE

CENSUS = """
import asyncio, collections, gc, ipywidgets, json
gc.collect()
objects = gc.get_objects()
kinds = collections.Counter(type(each).__name__ for each in objects)
tasks = [task for task in asyncio.all_tasks() if "Playback" in repr(task)]
widgets = ipywidgets.widgets.widget._instances
print(json.dumps([kinds["Lab"], kinds["Simulation"], len(widgets), len(tasks), len(objects)]))
del objects
"""


def census(notebook, index):
    """How many labs, runs, open widgets, playing tasks and objects the kernel holds."""
    output = notebook.run(index).locator(".jp-OutputArea-output")
    expect(output).to_contain_text("]")
    return json.loads(output.inner_text())


def run_often(notebook, index, times):
    notebook.run(index)
    notebook.page.evaluate(
        "async (n) => { while (--n) await jupyterapp.commands.execute('notebook:run-cell'); }", times
    )


def test_a_cell_run_200_times(jupyter):
    with jupyter.notebook(f"%%pipeline p{DO_IF_ELSE}", "p.lab(fail=['Load'])", CENSUS) as notebook:
        for index in (0, 1):
            run_often(notebook, index, 10)
        press(notebook.cell(0), "Step")
        shows(notebook.cell(0), "InProgress")
        before = census(notebook, 2)
        for index in (0, 1):
            run_often(notebook, index, 90)
        after = census(notebook, 2)
        assert max(after[:2]) < 8  # IPython holds its last few results
        assert (before[2:4], after[2:4]) == ([4, 1], [4, 0])
        assert after[4] - before[4] < 180 * 50  # IPython keeps each cell's code, and bounded caches fill
        node(notebook.cell(0), "Publish").click()
        shows(notebook.cell(0), "Failed", Load="Succeeded")
        expect(notebook.page.locator(".adf-lab")).to_have_count(2)
        expect(notebook.page.locator("img[alt^='p: ']:visible")).to_have_count(0)


def test_a_lab_that_is_kept_in_a_variable_outlives_its_cell(jupyter):
    with jupyter.notebook(f"%%pipeline p --quiet{DO_IF_ELSE}", "lab = p.lab()", "lab") as notebook:
        for index in (0, 1, 2):
            cell = notebook.run(index)
        node(cell, "Load").click()
        shows(cell, "Failed")
        notebook.run(2)
        shows(cell, "Failed")
        node(cell, "Load").click()
        shows(cell, "Succeeded")


def test_50_clicks_during_play(jupyter):
    with jupyter.notebook(f"%%pipeline p{DO_IF_ELSE}", CENSUS) as notebook:
        cell = notebook.run(0)
        cell.get_by_label("Speed").select_option("0.25")
        press(cell, "Play")
        for name in ["Load", "Publish", "Alert"] * 16 + ["Load", "Alert"]:
            node(cell, name).dispatch_event("click")
        cell.get_by_label("Speed").select_option("4")
        shows(cell, "Failed", Load="Failed", Alert="Failed", Publish="Skipped")
        expect(cell.locator("img[alt^='p: Failed'][alt*='Alert']")).to_be_attached()
        assert census(notebook, 1)[:4] == [1, 1, 2, 0]


def test_an_interrupt_and_a_restart_in_mid_run(jupyter):
    sleep = "import time\nprint('asleep', flush=True)\ntime.sleep(600)"
    with jupyter.notebook(f"%%pipeline p{DO_IF_ELSE}", sleep, CENSUS) as notebook:
        cell = notebook.run(0)
        press(cell, "Step")
        shows(cell, "InProgress")
        notebook.start(1)
        expect(notebook.cell(1).locator(".jp-OutputArea")).to_contain_text("asleep")
        notebook.command("notebook:interrupt-kernel")
        expect(notebook.cell(1)).to_contain_text("KeyboardInterrupt")
        node(cell, "Load").click()
        press(cell, "Resume")
        shows(cell, "Failed")
        press(cell, "Step")
        shows(cell, "InProgress")
        notebook.restart_kernel()
        expect(cell.locator(".adf-lab.stale").get_by_role("alert")).to_contain_text("run this cell again")
        shows(notebook.run(0), "Succeeded")
        assert census(notebook, 2)[:4] == [1, 1, 2, 0]


def test_20_labs_on_a_page(jupyter):
    with jupyter.notebook(*(f"%%pipeline p{n}{DO_IF_ELSE}" for n in range(20)), CENSUS) as notebook:
        notebook.command("notebook:run-all-cells")
        for index in range(0, 20, 2):
            node(notebook.cell(index), "Load").click()
        expect(notebook.page.locator("[data-verdict]")).to_have_text(["Failed", "Succeeded"] * 10)
        expect(notebook.page.locator("img[alt*=': Failed']")).to_have_count(10)
        expect(notebook.page.locator("img[alt^='p']:visible")).to_have_count(0)
        assert census(notebook, 20)[:4] == [20, 20, 40, 0]
        assert notebook.errors == []
