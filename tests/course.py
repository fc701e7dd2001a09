"""Runs the lessons as a learner does. `python -m tests.course [NUMBER ...]` stores their outputs afresh."""

import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient

from adf_nb.frontends.lessons import copy_lessons

LESSONS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))

_WIDGET = "application/vnd.jupyter.widget-view+json"
_TWIN_TAG = re.compile(r'(<img alt="[^"]*) [0-9a-f]{12}"')


def execute(notebook, folder):
    """In a copy of the course, since a lesson may write files."""
    copy_lessons(folder)
    options = {"store_widget_state": False, "record_timing": False, "coalesce_streams": True}
    NotebookClient(notebook, resources={"metadata": {"path": folder}}, **options).execute()


def stills(cell):
    """Its outputs, without the widgets, which need a kernel."""
    return [output for output in cell.get("outputs", []) if _WIDGET not in output.get("data", {})]


def refresh(path):
    notebook = nbformat.read(path, 4)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        execute(notebook, Path(folder))
    # What differs between runs or machines is left out, so that a lesson changes only when what it shows does.
    notebook.metadata = {"kernelspec": notebook.metadata.kernelspec, "language_info": {"name": "python"}}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = stills(cell)
            for data in (output.data for output in cell.outputs if "text/html" in output.get("data", {})):
                data["text/html"] = _TWIN_TAG.sub(r'\1"', data["text/html"])
                data.pop("image/svg+xml", None)  # a second copy of the picture, which viewers pass over for the HTML
    path.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="\n")


if __name__ == "__main__":
    for lesson in LESSONS:
        if not sys.argv[1:] or int(lesson.name[:2]) in map(int, sys.argv[1:]):
            refresh(lesson)
            print(f"{lesson.name}: {lesson.stat().st_size / 1000:.0f} kB")
