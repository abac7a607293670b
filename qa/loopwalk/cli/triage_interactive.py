"""Going through the new groups of a run with someone at a terminal."""

import sys
from collections.abc import Callable
from pathlib import Path

import click

from loopwalk.cli.triage_session import TriageSession, untriaged
from loopwalk.errors import LoopwalkError
from loopwalk.report.blocks import card
from loopwalk.report.terminal import Screen
from loopwalk.storage import write_atomic
from loopwalk.text import counted, one_line, printable
from loopwalk.triage.decisions import HoldPlanner, range_error
from loopwalk.triage.lookup import Occurrence

_MENU = "[r]eplay, shrin[k], [b]ug report, [h]old, [s]kip, [p]revious, [q]uit, [?]"
_HELP = """\
  r  Replay its repro on the engine, to see that it still fails.
  k  Shrink its repro. The hold and the bug report then use the smaller one.
  b  Write a bug report to file with the tool's maintainers. You stay at this finding.
  h  Hold it as known, so that it fails no run. Ctrl-C at a question comes back here, and keeps your answers.
  s  Skip to the next finding, which Enter does too.
  p  Go back to the previous finding.
  q  Quit. What you have held stays held."""
_QUESTIONS = {"reason": "Reason", "issue": "Issue, if it is filed", "releases": "Releases, if not all"}
_NOTHING = "-"


def triage_interactively(session: TriageSession) -> None:
    run = session.current()
    groups = [_Finding(session, Occurrence(run, group, group.example)) for group in untriaged(run)]
    for problem in session.errors():
        click.echo(f"malformed: {printable(problem)}")
    click.echo(f"{counted(len(groups), 'group')} to triage in {session.label()}.")
    place = 0
    while place < len(groups):
        groups[place].show(f"{place + 1} of {len(groups)}")
        if (move := groups[place].decide(is_first=not place)) is None:
            return
        place += move
        is_undecided = place == len(groups) and not all(group.is_held for group in groups)
        if is_undecided and _key("That was the last. [p]revious, or Enter to end", "pq", "q") == "p":
            place -= 1
    if run.stale:
        click.echo("\nHeld, but no longer seen:")
        click.echo("\n".join(f"  {entry.group}  {one_line(entry.title)}" for entry in run.stale))
        if click.confirm("Delete these entries?"):
            session.prune(keep_repros=ask_to_keep_repros())


def ask_to_keep_repros() -> bool:
    return click.confirm("Keep their repros as scenarios, so that a run fails if a defect comes back?", True)


def _key(menu: str, keys: str, usual: str) -> str:
    choices = click.Choice(keys, case_sensitive=False)
    return str(click.prompt(menu, usual, type=choices, show_choices=False, show_default=False))


class _Finding:
    """One group, with what was typed about it so far."""

    def __init__(self, session: TriageSession, occurrence: Occurrence) -> None:
        self._session, self._occurrence, self.is_held = session, occurrence, False
        self._shown = occurrence.run, occurrence.group
        self._answers = dict.fromkeys(_QUESTIONS, "")

    def show(self, place: str) -> None:
        shown = card(*self._shown)
        click.echo(f"\n[{place}{', held just now' * self.is_held}] {Screen.of(sys.stdout).card(shown)}")

    def decide(self, *, is_first: bool) -> int | None:
        """How far to move, or None to stop."""
        actions: dict[str, Callable[[], None]] = {
            "r": self._replay,
            "k": self._shrink,
            "b": self._write_bug_report,
            "h": self._hold,
            "?": lambda: click.echo(_HELP),
            **({"p": lambda: click.echo("This is the first finding.")} if is_first else {}),
        }
        while (key := _key(_MENU, "rkbhspq?", "s")) in actions:
            try:
                actions[key]()
            except LoopwalkError as error:
                click.echo(printable(str(error)))
            except (click.Abort, KeyboardInterrupt):
                click.echo("\nStopped. Your answers are kept.")
            else:
                if key == "h":
                    return 1
        return {"s": 1, "p": -1}.get(key)

    def _replay(self) -> None:
        result = self._session.replay(self._occurrence.group.id)
        click.echo(printable(f"{result.answer.capitalize()}: {result.why}"))

    def _shrink(self) -> None:
        self._shown = self._session.shrink(self._occurrence)
        self.show("shrunk")

    def _hold(self) -> None:
        session = self._session
        candidate = session.candidate_of(self._occurrence)
        hold = None if self.is_held else HoldPlanner().existing_hold(candidate)
        if hold and click.confirm(f"Extend the hold {hold.entry.group} to it?", True):
            session.hold([candidate], None, None, None)
        else:
            self._ask_until_held()
        self.is_held = True

    def _ask_until_held(self) -> None:
        """After a mistake, only the range is asked again: no other answer can be wrong."""
        names = list(_QUESTIONS)
        while True:
            for name in names:
                self._ask(name)
            candidate = self._session.candidate_of(self._occurrence)
            if problem := range_error(candidate, self._answers["releases"]):
                click.echo(printable(problem))
                self._answers["releases"], names = "", ["releases"]
            else:
                reason, issue, releases = self._answers.values()
                self._session.hold([candidate], reason, issue, releases)
                return

    def _ask(self, name: str) -> None:
        """An earlier answer is offered again."""
        while True:
            known = self._answers[name]
            offer = f" [{one_line(known)}{f'; {_NOTHING} for none' * (name != 'reason')}]" if known else ""
            typed = click.prompt(_QUESTIONS[name] + offer, "", show_default=False).strip()
            self._answers[name] = "" if typed == _NOTHING else typed or known
            if self._answers[name] or name != "reason":
                return
            click.echo("Say why it is held, for whoever reads the entry later.")

    def _write_bug_report(self) -> None:
        path = Path(f"bug-{self._occurrence.group.id}.md")
        if not path.exists() or click.confirm(f"Replace {path}?"):
            write_atomic(path, self._session.bug_report(self._occurrence.group.id))
            click.echo(f"Wrote {path}. Once it is filed, h holds it with the issue's address.")
