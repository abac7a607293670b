"""What a summary says, in order. The terminal and Markdown each give it a form."""

from collections import Counter
from collections.abc import Iterator, Sequence

import attrs

from loopwalk.model.finding import BASELINE
from loopwalk.model.labels import engine_label
from loopwalk.model.run import Exploration, Group, Run
from loopwalk.report import words
from loopwalk.report.coverage import idle_mutations
from loopwalk.text import counted, some

Row = tuple[str, str]  # a short label, and any text

_ROWS_SHOWN = 10
_CARDS_SHOWN = 25


@attrs.frozen
class Card:
    """One group of findings in full."""

    tone: str
    label: str
    title: str
    rows: Sequence[Row]
    command: str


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


def summarize(run: Run, *, full: bool = False) -> Summary:
    """`full` shows every group as a card, and cuts no list short."""
    shard = f", shard {run.shard[0]} of {run.shard[1]}" if run.shard else ""
    blocks = [*_findings(run, full), *notes(run, full=full)]
    return Summary(
        f"{engine_label(run)}{', explored' if run.mode == 'explore' else ''}{shard}",
        words.stamps(run),
        [block for block in blocks if block.rows],
        run.verdict,
        words.verdict_detail(run),
        words.effort(run),
    )


def notes(run: Run, *, full: bool) -> Iterator[Section]:
    """All that is said besides the findings."""
    yield section("doubt", "Could not be judged", doubt_rows(run), full)
    yield Section("doubt", "Malformed in the baseline", malformed_rows(run))
    stale = [(entry.group, entry.title) for entry in run.stale]
    yield section(
        "doubt", "Held, but no longer seen", stale, full, "`loopwalk triage --prune` removes these."
    )
    not_run = [("", f"{trace.name}: {trace.not_run}") for trace in run.traces if trace.not_run]
    yield section("plain", "Not run", not_run, full)
    kept = [(trace.name, trace.kept) for trace in run.traces if trace.kept]
    yield Section("plain", "Kept workspaces", kept, verbatim=True)
    yield Section("plain", "Coverage", list(coverage_rows(run, None if full else 8)))


def section(tone: str, heading: str, rows: Sequence[Row], full: bool, advice: str = "") -> Section:
    shown = rows if full or len(rows) <= _ROWS_SHOWN + 2 else rows[:_ROWS_SHOWN]
    return Section(tone, heading, shown, len(rows) - len(shown), advice)


def card(run: Run, group: Group) -> Card:
    finding = group.example
    standing = words.standing(finding)
    label = "smell" if standing == "smell" else f"{standing} {finding.severity}"
    # With no repro the run was not saved, and `replay` would not know the fingerprint.
    command = words.replay_command(finding) if finding.repro else ""
    return Card(standing, f"{label}: {finding.oracle}", finding.title, words.facts(run, group), command)


def brief(group: Group) -> Row:
    finding, count = group.example, len(group.findings)
    times = f" ×{count:,}" if count > 1 else ""
    return finding.fingerprint, f"{finding.title} ({finding.oracle}{times})"


def cards(run: Run, groups: Sequence[Group], full: bool) -> Iterator[Card | Section]:
    shown = len(groups) if full else _CARDS_SHOWN
    yield from (card(run, group) for group in groups[:shown])
    yield Section("new", "More new violations", [brief(group) for group in groups[shown:]])


def _findings(run: Run, full: bool) -> Iterator[Card | Section]:
    groups = run.groups
    yield from cards(run, [group for group in groups if full or group.example.fails], full)
    if full:
        return
    for standing, heading in {"held": "Held", "provoked": "Provoked on purpose", "smell": "Smells"}.items():
        rows = [brief(group) for group in groups if words.standing(group.example) == standing]
        yield section(standing, f"{heading} ({len(rows):,})", rows, full)


def doubt_rows(run: Run) -> list[Row]:
    """One row for each message, those that cost the verdict first."""
    doubts = sorted((one for one in run.doubts if one.oracle != BASELINE), key=lambda one: not one.blocking)
    counts = Counter((doubt.oracle, doubt.message, doubt.blocking) for doubt in doubts)
    rows = []
    for doubt in doubts:
        if count := counts.pop((doubt.oracle, doubt.message, doubt.blocking), 0):
            others = f" (and at {counted(count - 1, 'more step')})" if count > 1 else ""
            rows.append(("blocking" if doubt.blocking else "", words.doubt_label(doubt) + others))
    return rows


def malformed_rows(run: Run) -> list[Row]:
    return [("", doubt.message) for doubt in run.doubts if doubt.oracle == BASELINE]


def coverage_rows(run: Run, limit: int | None) -> Iterator[Row]:
    if run.exploration:
        yield from _exploration_rows(run.exploration, limit)
    if run.mode == "run" and (points := run.points):
        missed = [point for point, calls in points.items() if not calls]
        rest = f"; no call at {some(missed, limit)}" if 0 < len(missed) < len(points) else ""
        yield "points", f"{len(points) - len(missed)} of {len(points)} covered{rest}"
    if run.oracles:
        idle = sorted(name for name, tally in run.oracles.items() if not tally.checked)
        rest = f"; none by {some(idle, limit)}" if 0 < len(idle) < len(run.oracles) else ""
        yield "oracles", f"{len(run.oracles) - len(idle)} of {len(run.oracles)} made checks{rest}"
    no_file, no_answer = idle_mutations(run)
    if no_file:
        yield "mutations", f"changed no file, so tested nothing: {some(no_file, limit)}"
    if no_answer:
        yield "mutations", f"changed no answer: {some(no_answer, limit)}"
    reused = []
    if run.totals.reused:
        reused.append(f"{counted(run.totals.reused, 'scenario')} from the cache")
    if run.totals.shared:
        reused.append(f"{counted(run.totals.shared, 'call')} shared within this run")
    if reused:
        yield "reused", ", ".join(reused)


def _exploration_rows(exploration: Exploration, limit: int | None) -> Iterator[Row]:
    kept, covered = (
        counted(exploration.corpus, "walk"),
        f"{exploration.covered:,} of {exploration.coverable:,}",
    )
    yield "explored", f"from seed {exploration.seed}; {kept} kept for next time"
    yield "covered", f"{covered} commands, value classes and mutations"
    if exploration.never_succeeded:
        yield "commands", f"never succeeded: {some(exploration.never_succeeded, limit and 2 * limit)}"
