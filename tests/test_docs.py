"""The examples in the docs work."""

import re
from pathlib import Path

import pytest

import adf_nb

ROOT = Path(__file__).parents[1]
NIGHTLY = """
table = Parameter()
Load = Copy()
Publish = Web("https://example.com/@{pipeline().parameters.table}?rows=@{activity('Load').output.rowsCopied}", after=Load)
Alert = Web(after=Load.failed)
"""  # noqa: E501


PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "```python" in page.read_text("utf-8")
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("adf", "path/to/adf"):
        adf_nb.parse(NIGHTLY, "nightly").export(folder)
    names, blocks = {}, re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    factory = adf_nb.Factory()
    for block in blocks:
        if magic := re.match(r"%%pipeline (\w+).*\n", block):
            names[magic[1]] = adf_nb.parse(block[magic.end() :], magic[1], namespace=names, factory=factory)
            assert not names[magic[1]].problems
        else:
            exec(block, names)
    for name in [name for name in names if name.startswith("test_")]:
        names[name]()


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"^python3 .*pytest$", (ROOT / "README.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert command in (ROOT / ".ci/run").read_text(encoding="utf-8")
