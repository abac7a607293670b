"""The body of the `qa-report` record that a run or a comparison posts to a ledger."""

from typing import Any

from loopwalk.model.labels import engine_label
from loopwalk.model.release_comparison import Comparison
from loopwalk.model.run import Run
from loopwalk.report import words
from loopwalk.store.record import group_summary

_MOST_GROUPS = 200  # a forge limits the size of a comment


def ledger_body(run: Run) -> dict[str, Any]:
    """It leaves out what the cache changes, so that a repeat of a run posts nothing new."""
    counts, engine = words.group_counts(run), run.provenance.engine
    return {
        "target": engine.target,
        "release": engine.release,
        "engine_digest": engine.digest,
        "mode": run.mode,
        **({"shard": f"{run.shard[0]}/{run.shard[1]}"} if run.shard else {}),
        "verdict": run.verdict,
        "totals": {
            "scenarios": len(run.traces),
            "steps": sum(len(trace.steps) for trace in run.traces),
            "violations": counts["new"],
            "smells": counts["smell"],
            "held": counts["held"],
        },
        "groups": [group_summary(group) for group in run.groups[:_MOST_GROUPS]],
        "started": run.provenance.started,
        "seconds": run.totals.seconds,
    }


def comparison_ledger_body(comparison: Comparison) -> dict[str, Any]:
    body = ledger_body(comparison.new)
    body["totals"] |= {
        "violations": len(comparison.failed),
        "fixed": len(comparison.fixed_groups),
        "changes": sum(map(len, comparison.changes.values())),
    }
    return body | {
        "mode": "compare",
        "against": engine_label(comparison.old),
        "verdict": comparison.verdict,
    }
