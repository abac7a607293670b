"""loopwalk triage"""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from loopwalk.cli.ledger import ledger_option, post_outcome
from loopwalk.cli.options import contain_option, runs_option
from loopwalk.cli.triage_interactive import ask_to_keep_repros, triage_interactively
from loopwalk.cli.triage_session import TriageSession, untriaged
from loopwalk.errors import Exit, InputError
from loopwalk.model.run import Group, Run
from loopwalk.storage import write_atomic
from loopwalk.store.record import group_summary
from loopwalk.text import counted, one_line, printable

if TYPE_CHECKING:
    from loopwalk.ledger import Ledger


@click.command()
@click.argument("target", required=False)
@click.option("--list", "listing", is_flag=True, help="List the groups that are not held.")
@click.option("--json", "as_json", is_flag=True, help="List them as JSON.")
@click.option(
    "--hold", metavar="ID|FILE", multiple=True, help="Hold this finding or repro, or extend its hold."
)
@click.option("--hold-all", is_flag=True, help="Hold every group of the run that is not held yet.")
@click.option("--reason", help="Why it is held. A hold that is extended has one already.")
@click.option("--issue", help="Where it is filed. Without one, its repro is the reference.")
@click.option("--releases", metavar="RANGE", help='Hold it only on these, as in ">=1.8, <2".')
@click.option("--prune", is_flag=True, help="Delete the entries that the run shows to be stale.")
@click.option("--keep-repros", is_flag=True, help="With --prune: keep their repros as regression scenarios.")
@click.option("--check", is_flag=True, help="Fail on what is not held, and on stale or malformed entries.")
@click.option("--bug-report", metavar="ID|FILE", help="Print a Markdown report for the engine's tracker.")
@click.option("--out", type=click.Path(path_type=Path), help="Write the bug report to this file.")
@runs_option
@contain_option
@ledger_option
def command(
    target: str | None,
    listing: bool,
    as_json: bool,
    hold: tuple[str, ...],
    hold_all: bool,
    reason: str | None,
    issue: str | None,
    releases: str | None,
    prune: bool,
    keep_repros: bool,
    check: bool,
    bug_report: str | None,
    out: Path | None,
    reports: tuple[Path, ...],
    contain: bool,
    ledger: "Ledger | None",
) -> Exit:
    """Review the findings of the latest run: at a terminal one by one, or by these options.

    To hold a finding is to record it as known, in the target's held/ folder, so that it fails no run.

    ID is a finding's id, from any saved run. TARGET is by default that of the run.
    """
    holding = bool(hold or hold_all)
    if hold_all and not (reason or "").strip():
        raise click.UsageError("say why it is held, with --reason.")
    if not holding and (reason, issue, releases) != (None, None, None):
        raise click.UsageError("--reason, --issue and --releases go with --hold or --hold-all.")
    if keep_repros and not prune:
        raise click.UsageError("--keep-repros goes with --prune.")
    if out and not bug_report:
        raise click.UsageError("--out goes with --bug-report.")
    if len(reports) > 1 and not hold and not bug_report:
        raise click.UsageError("give one --run. `loopwalk merge` joins the reports of shards.")
    session = TriageSession(
        target,
        reports,
        lambda text: click.echo(printable(text), err=as_json or bool(bug_report)),
        contain=contain,
    )
    try:
        if holding:
            rest = session.candidates_not_held() if hold_all else ()
            session.hold(list(map(session.candidate, hold)), reason, issue, releases, rest)
        if prune:
            may_ask = _at_a_terminal() and session.current().stale
            session.prune(keep_repros=keep_repros or bool(may_ask and ask_to_keep_repros()))
        if bug_report:
            _write(session.bug_report(bug_report), out)
        idle = not (holding or prune or bug_report or check or listing or as_json)
        if idle and _at_a_terminal():
            triage_interactively(session)
        elif idle or listing or as_json:
            _list(session, as_json)
    finally:  # what was decided before a Ctrl-C stands
        posted = _post(session, ledger)
    status = _check(session) if check else Exit.PASSED
    return status.once_delivered(posted)


def _at_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _write(report: str, out: Path | None) -> None:
    if out is None:
        click.echo(report, nl=False)
    else:
        write_atomic(out, report)


def _listed(group: Group) -> str:
    example = group.example
    resembles = f"\n    {one_line(example.resembles, 600)}" if example.resembles else ""
    return f"{group.id}  {example.severity:<9}  {one_line(example.title)}{resembles}"


def _problems(session: TriageSession, run: Run) -> list[str]:
    return [
        *(_listed(group) for group in untriaged(run)),
        *(f"{entry.group}  stale      {one_line(entry.title or entry.file)}" for entry in run.stale),
        *(f"malformed: {printable(problem)}" for problem in session.errors()),
    ]


def _list(session: TriageSession, as_json: bool) -> None:
    run = session.current()
    if as_json:
        click.echo(json.dumps([group_summary(group) for group in untriaged(run)], indent=2))
        return
    lines = _problems(session, run)
    if untriaged(run):
        lines.append("\nHold one with `loopwalk triage --hold ID --reason TEXT`.")
    click.echo("\n".join(lines) or f"Nothing to triage in {session.label()}.")


def _check(session: TriageSession) -> Exit:
    try:
        run = session.current()
        lines = _problems(session, run)
    except InputError:
        # Stale entries can be found only with a run, but malformed ones without.
        if not (lines := [f"malformed: {printable(problem)}" for problem in session.errors_without_a_run()]):
            raise
    if lines:
        click.echo("\n".join([*lines, f"\nFAILED: {counted(len(lines), 'thing')} to triage."]))
        return Exit.FAILED
    if run.verdict == "inconclusive":
        click.echo(f"INCONCLUSIVE: {session.label()} was inconclusive, so it may have missed findings.")
        return Exit.INCONCLUSIVE
    click.echo(f"PASSED: nothing to triage in {session.label()}.")
    return Exit.PASSED


def _post(session: TriageSession, ledger: "Ledger | None") -> bool:
    if not session.decisions:
        return True
    held = sum(decision["decision"] == "hold" for decision in session.decisions)
    summary = (
        f"Held {counted(held, 'group')}, pruned {counted(len(session.decisions) - held, 'entry', 'entries')}."
    )
    return post_outcome(
        ledger, "decision-resolution", "triage", summary, {"decisions": session.decisions}, session.suite
    )
