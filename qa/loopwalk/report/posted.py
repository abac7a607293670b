"""The body of the `qa-report` record that a run or a comparison posts to a ledger."""

from typing import Any

from loopwalk.model.labels import build_label
from loopwalk.model.release_comparison import Comparison, Outcome
from loopwalk.model.run import Run
from loopwalk.report import words
from loopwalk.report.untried import untried_data
from loopwalk.store.record import group_summary

_MOST_GROUPS = 200  # a forge limits the size of a comment


def ledger_body(outcome: Outcome) -> dict[str, Any]:
    """It leaves out what the cache changes, so that a repeat of a run posts nothing new."""
    run = outcome.new if isinstance(outcome, Comparison) else outcome
    counts, engine = words.group_counts(run), run.provenance.engine
    body: dict[str, Any] = {
        "target": engine.target,
        "release": engine.release,
        "engine_digest": engine.digest,
        **({"commit": engine.commit} if engine.commit else {}),
        "mode": run.mode,
        **({"shard": f"{run.shard[0]}/{run.shard[1]}"} if run.shard else {}),
        "verdict": outcome.verdict,
        "totals": {
            "scenarios": len(run.traces),
            "steps": sum(len(trace.steps) for trace in run.traces),
            "violations": counts["new"],
            "smells": counts["smell"],
            "held": counts["held"],
        },
        "groups": [group_summary(group) for group in run.groups[:_MOST_GROUPS]],
        **({"untried": left} if (left := untried_data(run)) else {}),
        "started": run.provenance.started,
        "seconds": run.totals.seconds,
    }
    if isinstance(outcome, Comparison):
        body |= {"mode": "compare", "against": build_label(outcome.old)}
        body["builds"] = {"old": _build(outcome.old), "new": _build(run)}
        if left := untried_data(outcome.old):
            body["untried_on_old"] = left
        if outcome.untried:
            body["untried_checks"] = list(outcome.untried)
        body["totals"] |= {
            "violations": len(outcome.failed),
            "fixed": len(outcome.fixed_groups),
            "changes": sum(map(len, outcome.changes.values())),
        }
    return body


def _build(run: Run) -> dict[str, str]:
    engine = run.provenance.engine
    names = {"release": engine.release, "commit": engine.commit, "digest": engine.digest or engine.program}
    return {key: name for key, name in names.items() if name}
