"""The HTML report: one file that needs no network. Its script draws all from data, and never from markup."""

import base64
import hashlib
import html
from importlib.resources import files
from typing import Any

from loopwalk.judge.coverage import spot_of
from loopwalk.judge.repro import repro_of
from loopwalk.model.release_comparison import BehaviourChange, Comparison, Outcome
from loopwalk.model.run import Group, Run
from loopwalk.report import comparison as compared
from loopwalk.report import words
from loopwalk.report.blocks import Section, Summary, pasteable
from loopwalk.report.page_coverage import coverage_data
from loopwalk.report.page_walks import Data, Walks, clipped
from loopwalk.report.summary import COVERAGE, notes, summarize
from loopwalk.scenario.write import scenario_text
from loopwalk.store.record import compact, indented
from loopwalk.text import one_line, printable

_SCRIPTS = (
    "dom.js",
    "findings.js",
    "timeline.js",
    "step.js",
    "walks.js",
    "grid.js",
    "coverage.js",
    "comparison.js",
    "main.js",
)
_MEMBERS_SHOWN = 50
_LONGEST_REPRO = 200_000


def as_html(outcome: Outcome) -> str:
    run = compared.excused(outcome) if isinstance(outcome, Comparison) else outcome
    walks = Walks(run)
    part = {"comparison": _comparison_data(outcome, walks)} if isinstance(outcome, Comparison) else {}
    coverage = coverage_data(run, walks, outcome.handovers if isinstance(outcome, Comparison) else None)
    return _page(summarize(outcome), _run_data(run, walks) | coverage | part)


def _comparison_data(comparison: Comparison, walks: Walks) -> Data:
    def card(group: Group) -> dict[str, Any]:
        run = comparison.run_of(group)
        return _group(run, group, walks if run is comparison.new else None)

    sorts = {sort: list(map(card, groups)) for sort, groups in comparison.groups.items()}
    changes = [
        {
            "command": command,
            "rows": [_change(change, comparison.new, walks) for change in compared.by_weight(found)],
        }
        for command, found in comparison.changes.items()
    ]
    return {
        "groups": sorts,
        "changes": changes,
        "notRun": compared.not_run_rows(comparison),
        "untried": list(map(_note, compared.untried_sections(comparison, full=True))),
    }


def _change(change: BehaviourChange, run: Run, walks: Walks) -> Data:
    keys = ("id", "aspect", "where", "old", "new", "diff", "count", "downstream", "also", "accepted")
    return {key: getattr(change, key) for key in keys} | {
        "after": compared.steps_before(change, run),
        "call": words.call_line(change.invocation),
        "link": walks.link((change.scenario, change.step, ())),
    }


def _page(summary: Summary, data: Data) -> str:
    head = {key: getattr(summary, key) for key in ("title", "stamps", "verdict", "detail", "effort")}
    assets = files("loopwalk.report") / "assets"
    style = (assets / "page.css").read_text("utf-8")
    script = '"use strict";\n' + "\n".join((assets / name).read_text("utf-8") for name in _SCRIPTS)
    policy = f"default-src 'none'; style-src '{_hash(style)}'; script-src '{_hash(script)}'; img-src data:"
    # With no `<` in it, the data cannot end its element.
    payload = compact(_printable(head | data)).replace("<", "\\u003c")
    verdict = html.escape(one_line(f"{summary.title}: {summary.verdict}"))
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{verdict} - loopwalk</title>
<link rel="icon" href="data:,">
<style>{style}</style>
<body>
<noscript><p>{verdict}, {html.escape(summary.detail)}. The rest of this page needs JavaScript.</p></noscript>
<script type="application/json" id="data">{payload}</script>
<script>{script}</script>
</body>
</html>
"""


def _hash(source: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"


def _printable(data: Any) -> Any:
    """Keys are ours, so only values can contain an engine's text."""
    if isinstance(data, dict):
        return {key: _printable(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_printable(item) for item in data]
    return printable(data) if isinstance(data, str) else data


def _run_data(run: Run, walks: Walks) -> Data:
    provenance, points = run.provenance, run.points
    return {
        "made": f"{provenance.started}, {provenance.platform}, Python {provenance.python}",
        "groups": [_group(run, group, walks) for group in run.groups],
        "notes": [
            _note(section)
            for section in notes(run, full=True)
            if section.rows and section.heading != COVERAGE
        ],
        "loop": [
            {"step": step.step, "points": [[point, points[point]] for point in step.points]}
            for step in run.loop
        ],
        "walks": walks.all(),
        "texts": list(walks.texts),
        "program": [provenance.engine.target, *run.declarations.command],
    }


def _note(section: Section) -> Data:
    return {"tone": section.tone, "heading": section.heading, "rows": section.rows, "advice": section.advice}


def _group(run: Run, group: Group, walks: Walks | None) -> Data:
    """`walks` is None for a run whose walks the page does not show."""
    finding, (scenario, suffix) = group.example, _repro_text(run, group)
    members = [
        [
            words.where(run, member),
            one_line(words.call_line(member.invocation), 2000),
            walks and walks.link(spot_of(member)),
        ]
        for member in group.findings[:_MEMBERS_SHOWN]
    ]
    return {
        "id": group.id,
        "fingerprints": sorted({member.fingerprint for member in group.findings}),
        "standing": words.standing(finding),
        "oracle": finding.oracle,
        "title": finding.title,
        "count": len(group.findings),
        "commands": group.commands,
        "facts": [[label, clipped(text)] for label, text in words.facts(run, group)],
        "evidence": clipped(indented(finding.evidence)) if any(finding.evidence.values()) else "",
        "replay": words.replay_command(finding) if finding.repro else "",
        "severity": finding.severity.value,
        "shell": pasteable(run, group, public=True),
        "scenario": scenario,
        "file": f"repro{suffix}",
        "members": members,
    }


def _repro_text(run: Run, group: Group) -> tuple[str, str]:
    """The page travels without .loopwalk/, so it carries the scenario. One that is too long is left out."""
    text, suffix = scenario_text(repro_of(group.example, run.history(group.example)))
    return text if len(text) <= _LONGEST_REPRO else "", suffix
