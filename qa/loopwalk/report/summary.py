"""What the summary of a run says, in order."""

from collections.abc import Iterator

from loopwalk.model.finding import BASELINE
from loopwalk.model.labels import engine_label
from loopwalk.model.release_comparison import Comparison, Outcome
from loopwalk.model.run import Run
from loopwalk.report import words
from loopwalk.report.blocks import Card, Row, Section, Summary, brief, cards, doubt_rows, section
from loopwalk.report.comparison import summarize_comparison
from loopwalk.report.coverage import coverage_rows, loop_rows
from loopwalk.report.untried import untried_section

COVERAGE = "Coverage"


def summarize(outcome: Outcome, *, full: bool = False) -> Summary:
    """`full` shows every group as a card, and cuts no list short."""
    if isinstance(outcome, Comparison):
        return summarize_comparison(outcome, full=full)
    run = outcome
    shard = f", shard {run.shard[0]} of {run.shard[1]}" if run.shard else ""
    blocks = [Section("plain", "The loop", loop_rows(run)), *_findings(run, full), *notes(run, full=full)]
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
        "doubt",
        "Held, but no longer seen",
        stale,
        full,
        "`loopwalk triage --prune` removes these. Add `--keep-repros` to keep each as a scenario.",
    )
    not_run = [("", f"{trace.name}: {trace.not_run}") for trace in run.traces if trace.not_run]
    yield section("plain", "Not run", not_run, full)
    kept = [(trace.name, trace.kept) for trace in run.traces if trace.kept]
    yield Section("plain", "Kept workspaces", kept, verbatim=True)
    yield Section("plain", COVERAGE, list(coverage_rows(run, None if full else 8)))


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
