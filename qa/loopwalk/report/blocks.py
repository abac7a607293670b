"""The parts that a summary is made of. The terminal, Markdown and the page each give them a form."""

from collections import Counter
from collections.abc import Iterator, Sequence

import attrs

from loopwalk.model.finding import BASELINE
from loopwalk.model.run import Group, Run
from loopwalk.report import words
from loopwalk.report.shell_lines import shell_lines
from loopwalk.text import counted, some

Row = tuple[str, str]  # a short label, and any text

_ROWS_SHOWN = 10
_CARDS_SHOWN = 25
_SHELL_LINES, _LONG_LINE = 45, 100


@attrs.frozen
class Card:
    """One group of findings in full."""

    tone: str
    label: str
    title: str
    rows: Sequence[Row]
    command: str
    shell: str = ""  # lines to paste on this machine
    public_shell: str = ""  # the same for any machine


@attrs.frozen
class Section:
    tone: str
    heading: str
    rows: Sequence[Row]
    left_out: int = 0
    advice: str = ""
    verbatim: bool = False  # each text is to be copied, so it is never wrapped


@attrs.frozen
class Summary:
    title: str
    stamps: str
    blocks: Sequence[Card | Section]
    verdict: str
    detail: str
    effort: str
    more: str = "`loopwalk report --all` shows them"  # where to find what a section left out


def section(tone: str, heading: str, rows: Sequence[Row], full: bool, advice: str = "") -> Section:
    shown = rows if full or len(rows) <= _ROWS_SHOWN + 2 else rows[:_ROWS_SHOWN]
    return Section(tone, heading, shown, len(rows) - len(shown), advice)


def card(run: Run, group: Group) -> Card:
    finding = group.example
    standing = words.standing(finding)
    label = "smell" if standing == "smell" else f"{standing} {finding.severity}"
    # With no repro the run was not saved, and `replay` would not know the fingerprint.
    command = words.replay_command(finding) if finding.repro else ""
    rows, (own, public) = (
        words.facts(run, group),
        (pasteable(run, group, public=way) for way in (False, True)),
    )
    if not own and command and run.step_of(finding).calls:
        rows.append(("steps", f"too many to show; `loopwalk shrink {group.id}` cuts them down"))
    return Card(
        standing, f"{label}: {finding.oracle} (id {group.id})", finding.title, rows, command, own, public
    )


def pasteable(run: Run, group: Group, *, public: bool) -> str:
    """Its shell lines, unless they are too many to take in."""
    history = run.history(group.example)
    if sum(record.needed_later for record in history) > _SHELL_LINES:
        return ""
    text = shell_lines(run.declarations, run.provenance.engine, group.example, history, public=public)
    return text if text.count("\n") < _SHELL_LINES and len(text) < _SHELL_LINES * _LONG_LINE else ""


def brief(group: Group) -> Row:
    finding, count = group.example, len(group.findings)
    times = f" ×{count:,}" if count > 1 else ""
    lines = ["; ".join([f"{finding.title} ({finding.oracle}{times})", *words.guesses(finding)])]
    if words.standing(finding) == "smell":
        others = [f"`{name}`" for name in group.commands if f"`{name}`" not in finding.title]
        lines.append(
            words.why_it_matters(finding) + (f" It shows in {some(others, 4)} too." if others else "")
        )
    return group.id, "\n".join(lines)


def cards(run: Run, groups: Sequence[Group], full: bool) -> Iterator[Card | Section]:
    shown = len(groups) if full else _CARDS_SHOWN
    yield from (card(run, group) for group in groups[:shown])
    yield Section("new", "More new violations", [brief(group) for group in groups[shown:]])


def doubt_rows(run: Run) -> list[Row]:
    """One row for each message, those that rule out a pass first."""
    doubts = [doubt for doubt in run.doubts if doubt.oracle != BASELINE]
    doubts.sort(key=lambda doubt: not doubt.blocking)
    counts = Counter((doubt.oracle, doubt.message, doubt.blocking) for doubt in doubts)
    rows = []
    for doubt in doubts:
        if count := counts.pop((doubt.oracle, doubt.message, doubt.blocking), 0):
            others = f" (and at {counted(count - 1, 'more step')})" if count > 1 else ""
            rows.append(("blocking" if doubt.blocking else "", words.doubt_label(doubt) + others))
    return rows
