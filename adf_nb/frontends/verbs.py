"""The verbs of `%pipeline VERB` and `adf-nb VERB`. Each front end shows the result in its own way."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import adf_nb
from adf_nb.api import sharing
from adf_nb.api.factory import Factory
from adf_nb.api.patterns import PATTERNS, find_pattern
from adf_nb.api.pipeline import Pipeline
from adf_nb.engine.secrecy import without_secrets
from adf_nb.errors import AdfError, NotFoundError
from adf_nb.frontends import checking
from adf_nb.model.program import Program
from adf_nb.model.scenario import Fault, Scenario
from adf_nb.wording import listing

Finder = Callable[[str], Pipeline | None]
"""Finds a pipeline that the front end knows by name. Any other source is a path."""


class UsageError(AdfError):
    """The words after a magic or the command are not understood."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}\n{self.format_usage().strip()}")


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not '{text}'")
    return name, value


def add_scenario_options(parser: argparse.ArgumentParser) -> None:
    many: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    parser.add_argument("--fail", metavar="ACTIVITY", help="make these activities fail", **many)
    parser.add_argument("--parameter", metavar="NAME=VALUE", type=_assignment, help="set parameters", **many)
    parser.add_argument(
        "--branch", metavar="ACTIVITY=VALUE", type=_assignment, help="decide an unknown If or Switch", **many
    )
    parser.add_argument("--seed", type=int, help="the seed of all chance in the run")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--scenario", metavar="FILE", help="start from a saved scenario")
    start.add_argument("--replay", metavar="FILE", help="start from the activity runs of a real run")


def scenario_of(options: argparse.Namespace) -> Scenario:
    """The options add to the scenario that is started from."""
    start = Scenario.load(options.scenario) if options.scenario else Scenario()
    start = Scenario.from_activity_runs(options.replay) if options.replay else start
    return start.replace(
        fail=start.fail | dict.fromkeys(options.fail, Fault()),
        parameters=start.parameters | dict(options.parameter),
        branches=start.branches | dict(options.branch),
        seed=start.seed if options.seed is None else options.seed,
    )


def add_verbs(parser: Parser) -> "argparse._SubParsersAction[Parser]":
    """Each verb sets `act`, a function of the options and a `Finder`."""
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="VERB")
    load = verbs.add_parser("load", help="read a file or folder, and list its pipelines and problems")
    load.add_argument("path", metavar="PATH")
    load.set_defaults(act=lambda options, _: adf_nb.load(options.path))

    run = verbs.add_parser("run", help="simulate a run, and explain its verdict")
    _add_source(run)
    add_scenario_options(run)
    run.add_argument("--real", action="store_true", help="let Python and DataFlow activities do real work")
    run.add_argument("--save", metavar="FILE", help="write the scenario to a file, without its secrets")
    run.add_argument("--overwrite", action="store_true", help="let --save replace a file")
    run.set_defaults(act=_run)

    outcomes = verbs.add_parser("outcomes", help="count and list every way that a pipeline can end")
    _add_source(outcomes)
    add_scenario_options(outcomes)
    outcomes.add_argument("--can-fail", metavar="ACTIVITY", nargs="+", help="break only these activities")
    outcomes.set_defaults(act=_outcomes)

    check = verbs.add_parser("check", help="find silent failures and other flaws")
    checking.add_options(check)
    check.set_defaults(act=checking.check)

    export = verbs.add_parser("export", help="write JSON for ADF or Fabric, a clickable page, or a diagram")
    _add_source(export)
    export.add_argument("target", metavar="TARGET", help="a folder, or a .json, .html, .svg, .dot or .mmd file")
    export.add_argument("--format", choices=sharing.FORMATS, help="by default what TARGET's suffix says, or else git")
    export.add_argument("--code", action="store_true", help="keep a notebook's code and outputs in its page")
    add_scenario_options(export)
    export.add_argument("--overwrite", action="store_true", help="replace files that are in the way")
    export.set_defaults(act=_export)

    compare = verbs.add_parser("compare", help="pipelines side by side; with none, the three error-handling patterns")
    compare.add_argument("sources", metavar="SOURCE", nargs="*")
    add_scenario_options(compare)
    compare.set_defaults(act=_compare)

    pattern = verbs.add_parser("pattern", help="a named pattern as a ready cell; with no name, the list of them")
    pattern.add_argument("name", metavar="NAME", nargs="*")
    pattern.set_defaults(act=lambda options, _: find_pattern(" ".join(options.name)) if options.name else PATTERNS)
    return verbs


def _add_source(parser: Parser) -> None:
    parser.add_argument("source", metavar="SOURCE", help="a path; in a notebook, also a pipeline's name")
    parser.add_argument("--pipeline", metavar="NAME", help="which of the source's pipelines")


def _run(options: argparse.Namespace, find: Finder) -> object:
    pipeline = choose(options.source, options.pipeline, find)
    run = pipeline.run(scenario_of(options), real=options.real)
    if options.save:
        without_secrets(run.scenario, Program(pipeline._definition)).save(options.save, overwrite=options.overwrite)
    return run


def _outcomes(options: argparse.Namespace, find: Finder) -> object:
    return choose(options.source, options.pipeline, find).outcomes(scenario_of(options), can_fail=options.can_fail)


def _export(options: argparse.Namespace, find: Finder) -> object:
    target, scenario = Path(options.target), scenario_of(options)
    format = sharing.format_for(target, options.format)
    if format == "html" and options.source.lower().endswith(".ipynb") and not options.pipeline:
        from adf_nb.frontends.notebook_page import notebook_page

        if scenario.chosen():
            raise UsageError("In a notebook's page each cell has its own scenario. Choose one with --pipeline.")
        return sharing.written(target, notebook_page(Path(options.source), _cell_line, options.code), options.overwrite)
    if options.code:
        raise UsageError("--code is for the page of a whole notebook.")
    chosen = choose(options.source, options.pipeline, find) if options.pipeline else find(options.source)
    if format in sharing.DRAWN:
        roots = {chosen.name: chosen._definition} if chosen else _loaded(options.source)._tops()
        return sharing.export_drawn(roots, target, format, options.overwrite, scenario)
    if scenario.chosen():
        raise UsageError(f"A scenario is for pages and diagrams, and has no place in the format {format}.")
    return (chosen or adf_nb.load(options.source)).export(target, options.format, overwrite=options.overwrite)


def _cell_line(words: list[str]) -> tuple[argparse.Namespace, Scenario]:
    """A magic's line in a notebook that is being exported. The files that it names are not opened."""
    parser = Parser(prog="%%pipeline", add_help=False)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--name")
    parser.add_argument("--quiet", action="store_true")
    add_scenario_options(parser)
    options, _ = parser.parse_known_args(words)
    if options.scenario or options.replay:
        raise UsageError("its scenario is in a file.")
    return options, scenario_of(options)


def _compare(options: argparse.Namespace, find: Finder) -> object:
    return adf_nb.compare(*(choose(source, None, find) for source in options.sources), scenario=scenario_of(options))


def _loaded(source: str) -> Factory:
    factory: Factory = adf_nb.load(source)
    for problem in factory._unreadable if factory else ():  # one of them may be a child
        print(f"Not read: {problem}", file=sys.stderr)
    return factory


def choose(source: str, name: str | None, find: Finder) -> Pipeline:
    """With no name, the one pipeline that no other calls."""
    if known := find(source):
        if name is not None:
            raise UsageError(f"'{source}' is a pipeline already. --pipeline chooses one from a file or folder.")
        return known
    factory = _loaded(source)
    if name is not None:
        return factory[name]
    tops = list(factory._tops())
    if len(tops) == 1:
        return factory[tops[0]]
    if not tops:
        raise NotFoundError("\n".join([f"No pipeline in '{source}' could be read.", *map(str, factory.problems)]))
    raise NotFoundError(f"'{source}' has several pipelines. Choose one with --pipeline: {listing(tops, 12)}.")
