"""loopwalk list"""

import json
import shutil
import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import click

from loopwalk.documents.read import read_document
from loopwalk.documents.schema import schema_of
from loopwalk.errors import InputError
from loopwalk.model.step import ScenarioFile
from loopwalk.model.target import TargetSpec
from loopwalk.properties.registry import Plugins, load_plugins
from loopwalk.report.strength import describe, standing
from loopwalk.runner.settings import default_target
from loopwalk.scenario.find import scenario_files
from loopwalk.target.load import Target, bundled_names, load_target
from loopwalk.target.plugins import spec_class_with
from loopwalk.text import counted, one_line, printable
from loopwalk.walk.mutate import is_promised

Row = Sequence[str]

_NOT_ON = {
    "off": "Oracles that are off, and the declaration that turns each on",
    "partly": "Oracles that make only some of their checks, and the declaration for the rest",
    "weakened": "Oracles that a declaration weakens for every command",
}


@click.command()
@click.argument("target", required=False)
@click.option(
    "--schema", type=click.Choice(["target", "scenario"]), help="Print the JSON Schema of such files."
)
def command(target: str | None, schema: str | None) -> None:
    """Show the bundled targets, or one target's scenarios, strength, oracles and mutations.

    No engine is installed or started.
    """
    if schema and target:
        raise click.UsageError("--schema is the same for every target; leave TARGET out.")
    if schema:
        document = schema_of(
            spec_class_with() if schema == "target" else ScenarioFile, title=f"loopwalk {schema}", nulls=False
        )
        click.echo(json.dumps(document, indent=2))
        return
    click.echo(printable("\n".join(_details(load_target(target)) if target else _overview())))


def _overview() -> Iterator[str]:
    yield from _table("Bundled targets", [_summary(name) for name in bundled_names()])
    if own := default_target():
        yield from _table("This project's target", [_summary(own)])
    yield "`loopwalk list TARGET` shows its oracles. `loopwalk init TOOL` writes a target for your own tool."


def _summary(reference: str) -> Row:
    try:
        target = load_target(reference)
    except InputError:
        return reference, "", f"It does not load; `loopwalk list {reference}` says why."
    return reference, counted(len(scenario_files(target)), "scenario"), target.everything.description


def _details(target: Target) -> Iterator[str]:
    release = target.asked_release or target.everything.engine.release
    spec = target.spec_for(release)
    plugins = load_plugins(target, spec)
    yield one_line(": ".join(filter(None, (f"{target.name} {release or ''}".strip(), spec.description))))
    yield ""
    scenarios = [(name, _description(path)) for name, path in scenario_files(target).items()]
    yield from _table(f"Scenarios ({len(scenarios)})", scenarios)
    yield from _strength(spec, plugins)
    yield from _oracles(spec, plugins)
    yield from _table("Families of perturbation, for --only", [(", ".join(plugins.schedule.families),)])
    yield from _mutations(spec, plugins)


def _description(path: Path) -> str:
    try:
        return read_document(path).structure(ScenarioFile).description
    except InputError as error:
        return f"It does not load: {error.errors[0]}"


def _strength(spec: TargetSpec, plugins: Plugins) -> Iterator[str]:
    for line in describe(spec, plugins):
        yield from textwrap.wrap(
            line,
            max(_columns(), 40),
            subsequent_indent="    ",
            break_on_hyphens=False,
            break_long_words=False,
        )
    yield ""


def _columns() -> int:
    return shutil.get_terminal_size((110, 0)).columns


def _oracles(spec: TargetSpec, plugins: Plugins) -> Iterator[str]:
    on: list[Row] = []
    others: dict[str, list[Row]] = {state: [] for state in _NOT_ON}
    for name, oracle in sorted(plugins.oracles.items()):
        regrade, (state, why) = spec.oracles.get(name), standing(oracle, spec)
        if state != "on":
            others[state].append((name, why))
        elif regrade and regrade.cause:
            exception = f"Its {regrade.cause!r} is a {regrade.severity}: {regrade.reason}"
            on.append((name, oracle.severity, f"{oracle.summary}. {exception}"))
        elif regrade:
            on.append((name, regrade.severity, f"{oracle.summary}. Regraded: {regrade.reason}"))
        else:
            on.append((name, oracle.severity, oracle.summary))
    yield from _table(f"Oracles that are on ({len(on)} of {len(plugins.oracles)})", on)
    for sort, rows in others.items():
        if rows:
            yield from _table(_NOT_ON[sort], rows)


def _mutations(spec: TargetSpec, plugins: Plugins) -> Iterator[str]:
    mutations = sorted(plugins.mutations.values(), key=lambda mutation: (mutation.family, mutation.id))
    families = groupby(mutations, key=lambda mutation: mutation.family)
    rows = [(family, ", ".join(mutation.id for mutation in members)) for family, members in families]
    yield from _table(f"Mutations by family ({len(mutations)})", rows)
    kinds: list[Row] = []
    for name, kind in spec.files.items():
        promised = sum(is_promised(mutation, kind) for mutation in mutations)
        keeps = f"{', '.join(kind.keeps)} ({counted(promised, 'mutation')})" if promised else "nothing"
        skips = f"; skips {', '.join(kind.skip)}" if kind.skip else ""
        what = f"private, so only damaged{skips}" if kind.private else f"promises {keeps}{skips}"
        kinds.append((name, "derived, so never mutated" if kind.derived else what))
    if kinds:
        yield from _table("Kinds of file that --perturb mutates", kinds)
    else:
        yield "--perturb mutates no file until a kind is declared, as [files.NAME]."


def _table(title: str, rows: Sequence[Row]) -> Iterator[str]:
    """The last column wraps."""
    yield title
    cells = [[one_line(cell, 2000) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for *heads, last in cells:
        start = "  " + "".join(f"{head:<{width}}  " for head, width in zip(heads, widths, strict=False))
        room = max(_columns() - len(start), 30)
        lines = textwrap.wrap(last, room, break_on_hyphens=False, break_long_words=False)
        yield (start + f"\n{' ' * len(start)}".join(lines)).rstrip()
    yield ""
