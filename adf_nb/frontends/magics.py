"""`%%pipeline` and `%pipeline`."""

import keyword
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import Magics, line_cell_magic, magics_class, no_var_expand
from IPython.display import display

from adf_nb.api.factory import Factory, define
from adf_nb.api.patterns import Pattern
from adf_nb.api.pipeline import Pipeline
from adf_nb.errors import AdfError
from adf_nb.formats.text import split_words
from adf_nb.frontends import verbs
from adf_nb.frontends.completion import add_completer
from adf_nb.frontends.options import Parser, UsageError, add_scenario_options, scenario_of


def _words(line: str) -> list[str]:
    try:
        return split_words(line)
    except ValueError as error:
        raise UsageError(f"{error} in: {line}") from None


def _identifier(name: str) -> str:
    identifier = re.sub(r"\W+|^(?=\d)", "_", name)
    return identifier + "_" * keyword.iskeyword(identifier)


@magics_class
class PipelineMagics(Magics):
    shell: InteractiveShell

    def __init__(self, shell: InteractiveShell) -> None:
        super().__init__(shell)
        self.factory = Factory()
        """All of the kernel's pipelines."""

    @no_var_expand
    @line_cell_magic
    def pipeline(self, line: str, cell: str | None = None) -> Any:
        """`%%pipeline NAME [--name "ADF name"] [--fail ACTIVITY ...]` defines a pipeline and shows its lab.

        `%pipeline load PATH`, `run NAME`, `check NAME` and the others are the verbs of the `adf-nb` command.
        `%pipeline --help` lists them, and `%pipeline VERB --help` the options of each.
        """
        with suppress(SystemExit):  # from --help
            return self._verb(_words(self.shell.var_expand(line))) if cell is None else self._define(_words(line), cell)

    def _define(self, words: list[str], cell: str) -> None:
        parser = Parser(prog="%%pipeline")
        parser.add_argument("variable", metavar="NAME", nargs="?", help="the variable to bind in the notebook")
        parser.add_argument("--name", metavar="ADF_NAME", help="ADF's name for the pipeline, if that is another")
        parser.add_argument("--quiet", action="store_true", help="define the pipeline, but show no lab")
        parser.add_argument("--predict", action="store_true", help="hide the result until it is guessed")
        add_scenario_options(parser)
        options = parser.parse_args(words)
        if (variable := options.variable) and variable != _identifier(variable):
            fix = f'%%pipeline {_identifier(variable)} --name "{variable}"'
            raise UsageError(f"'{variable}' cannot be the name of a Python variable. Write: {fix}")
        # The empty line stands for the magic's own, so that line numbers are those of the cell.
        pipeline = define(f"\n{cell}", options.name, variable, self.shell.user_ns, self.factory)
        self.shell.user_ns[variable or _identifier(pipeline.name)] = pipeline
        if not options.quiet:
            display(pipeline.lab(scenario_of(options), predict=options.predict))

    def _verb(self, words: list[str]) -> Any:
        parser = Parser(prog="%pipeline")
        verbs.add_verbs(parser)
        options = parser.parse_args(words)
        result = options.act(options, self._find)
        if isinstance(result, Factory):
            self.factory._absorb(result)
        if isinstance(result, Pattern):
            self.shell.set_next_input(result.cell)
        return result

    def _find(self, name: str) -> Pipeline | None:
        if isinstance(bound := self.shell.user_ns.get(name), Pipeline):
            return bound
        try:
            return self.factory[name]
        except AdfError:
            if os.path.exists(name) or Path(name).name != name or name.startswith("~"):  # noqa: PTH110 (never raises)
                return None
            raise


def register(shell: InteractiveShell) -> None:
    shell.register_magics(PipelineMagics(shell))
    add_completer(shell)
