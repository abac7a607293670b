"""What the summary of a run says, in order."""

from collections.abc import Iterator

from loopwalk.model.finding import BASELINE
from loopwalk.model.labels import engine_label
from loopwalk.model.release_comparison import Comparison, Outcome
from loopwalk.model.run import Exploration, Run
from loopwalk.report import words
from loopwalk.report.blocks import Card, Row, Section, Summary, brief, cards, doubt_rows, section
from loopwalk.report.comparison import summarize_comparison
from loopwalk.report.coverage import idle_mutations
from loopwalk.report.untried import untried_section
from loopwalk.text import counted, some


def summarize(outcome: Outcome, *, full: bool = False) -> Summary:
    """`full` shows every group as a card, and cuts no list short."""
    if isinstance(outcome, Comparison):
        return summarize_comparison(outcome, full=full)
    run = outcome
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
    yield untried_section(run, full)
    yield section("doubt", "Inconclusive checks", doubt_rows(run), full)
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


def _findings(run: Run, full: bool) -> Iterator[Card | Section]:
    groups = run.groups
    yield from cards(run, [group for group in groups if full or group.example.fails], full)
    if full:
        return
    for standing, heading in {"held": "Held", "provoked": "Provoked on purpose", "smell": "Smells"}.items():
        rows = [brief(group) for group in groups if words.standing(group.example) == standing]
        yield section(standing, f"{heading} ({len(rows):,})", rows, full)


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
    if exploration.not_warm:
        yield "warm engine", f"off: {exploration.not_warm}"
    if exploration.never_succeeded:
        yield "commands", f"never succeeded: {some(exploration.never_succeeded, limit and 2 * limit)}"
    if exploration.unreached:
        yield "not reached", some(exploration.unreached, limit)
