"""loopwalk changes"""

from collections.abc import Sequence

import attrs
import click

from loopwalk.errors import InputError
from loopwalk.releases.accepted import Accepted, accept, accepted_path, load_accepted, release_notes
from loopwalk.releases.latest import load_latest
from loopwalk.runner.settings import chosen_target
from loopwalk.settings import project_root
from loopwalk.target.load import load_target
from loopwalk.text import counted, one_line, printable


@click.command()
@click.argument("target", required=False)
@click.option("--accept", "ids", metavar="ID", multiple=True, help="Record this change as intended.")
@click.option("--accept-all", is_flag=True, help="Record every change that is listed as intended.")
@click.option("--reason", metavar="TEXT", help="Why, as a line for the release notes.")
@click.option("--release-notes", "notes", is_flag=True, help="Print the accepted changes as Markdown.")
def command(
    target: str | None, ids: tuple[str, ...], accept_all: bool, reason: str | None, notes: bool
) -> None:
    """List the changes of behaviour in the latest comparison, and accept those that are intended.

    An accepted change does not fail `compare --fail-on-change`. TARGET is by default that of the comparison.
    """
    latest = load_latest(project_root())
    if latest is None and not notes:
        raise InputError("there is no comparison here yet. Run `loopwalk compare` first.")
    loaded = load_target(chosen_target(target or (latest.target if latest else None)))
    known = {id for change in load_accepted(loaded) for id in change.ids}
    listed = [change for change in (latest.changes if latest else ()) if not known >= set(change.ids)]
    if ids or accept_all:
        if not (reason := printable(reason or "").strip()):
            raise InputError("say why the change is intended, with --reason.")
        chosen = listed if accept_all else [_named(id, listed) for id in dict.fromkeys(ids)]
        path = accept(loaded, [attrs.evolve(change, reason=reason) for change in chosen]) if chosen else None
        click.echo(
            printable(f"Accepted {counted(len(chosen), 'change')}" + (f" in {path}" if path else "")),
            err=notes,
        )
    elif not notes:
        for change in listed:
            click.echo(f"{change.ids[0]}  {one_line(change.command)}: {one_line(change.what)}")
        advice = "\nAccept one with `loopwalk changes --accept ID --reason TEXT`."
        click.echo(advice if listed else "No change is left to accept.")
    if notes:
        if not (accepted := load_accepted(loaded)):
            raise InputError(f"{accepted_path(loaded)}: no change is accepted yet. Use --accept first.")
        click.echo("\n".join(release_notes(accepted)), nl=False)


def _named(id: str, listed: Sequence[Accepted]) -> Accepted:
    for change in listed:
        if id in change.ids:
            return change
    raise InputError(
        f"{id}: the latest comparison has no such change to accept. `loopwalk changes` lists them."
    )
