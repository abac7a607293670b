"""Going through the new groups of a run with someone at a terminal."""

import textwrap
from pathlib import Path

import click

from loopwalk.cli.triage_session import TriageSession, untriaged
from loopwalk.errors import LoopwalkError
from loopwalk.model.run import Group, Run
from loopwalk.report.words import facts
from loopwalk.storage import write_atomic
from loopwalk.text import counted, one_line, printable
from loopwalk.triage.decisions import HoldPlanner
from loopwalk.triage.lookup import Occurrence

_LONGEST_FACT = 1200


def triage_interactively(session: TriageSession) -> None:
    run = session.current()
    groups = untriaged(run)
    for problem in session.errors():
        click.echo(f"malformed: {printable(problem)}")
    click.echo(f"{counted(len(groups), 'group')} to triage in {session.label()}.")
    for number, group in enumerate(groups, 1):
        _show(run, group, f"{number} of {len(groups)}")
        if not _decide(session, Occurrence(run, group, group.example)):
            return
    if run.stale:
        click.echo("\nHeld, but no longer seen:")
        click.echo("\n".join(f"  {entry.group}  {one_line(entry.title)}" for entry in run.stale))
        if click.confirm("Delete these entries?"):
            session.prune()


def _show(run: Run, group: Group, place: str) -> None:
    finding = group.example
    click.echo(f"\n[{place}] {finding.severity} of {one_line(finding.oracle)}, group {one_line(group.id)}")
    click.echo(f"  {one_line(finding.title)}")
    for label, text in facts(run, group):
        click.echo(f"  {label:<9} {textwrap.indent(printable(text[:_LONGEST_FACT]), ' ' * 12).lstrip()}")


def _decide(session: TriageSession, occurrence: Occurrence) -> bool:
    """False to stop."""
    choices = click.Choice("hbsq", case_sensitive=False)
    while True:
        key = click.prompt("[h]old, [b]ug report, [s]kip, [q]uit", "s", type=choices, show_choices=False)
        if key in ("s", "q"):
            return bool(key == "s")
        try:
            if key == "h":
                _hold(session, occurrence)
                return True
            _write_bug_report(session, occurrence.group)
        except LoopwalkError as error:
            click.echo(printable(str(error)))


def _hold(session: TriageSession, occurrence: Occurrence) -> None:
    candidate = session.candidate_of(occurrence)
    hold = HoldPlanner().existing_hold(candidate)
    if hold and click.confirm(f"Extend the hold {hold.entry.group} to it?", True):
        session.hold([candidate], None, None, None)
        return
    reason = click.prompt("Reason")
    issue = click.prompt("Issue, if it is filed", "", show_default=False)
    releases = click.prompt("Releases, if not all", "", show_default=False)
    session.hold([candidate], reason, issue, releases)


def _write_bug_report(session: TriageSession, group: Group) -> None:
    path = Path(f"bug-{group.id}.md")
    if not path.exists() or click.confirm(f"Replace {path}?"):
        write_atomic(path, session.bug_report(group.id))
        click.echo(f"Wrote {path}")
