"""What `loopwalk init` prints at its end."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from loopwalk.documents.names import MANIFEST
from loopwalk.init.command_patterns import CommandPattern
from loopwalk.init.discover import Discovery
from loopwalk.init.files import Saved
from loopwalk.init.proposal import Proposal
from loopwalk.init.tool import Tool
from loopwalk.init.trial import TrialResult
from loopwalk.report.strength import describe
from loopwalk.runner.bench import Bench
from loopwalk.target.load import bundled_names
from loopwalk.text import counted, one_line

_WIDEST = 50


def summary(
    out: Path,
    tool: Tool,
    proposal: Proposal,
    trial: TrialResult,
    saved: Saved,
    found: Discovery | None,
    calls: int,
) -> Iterator[str]:
    draft = proposal.draft
    yield ""
    if saved.scenarios:
        yield from _commands(proposal)
        yield ""
    if with_options := len(draft.names("commands")) - len(proposal.commands):
        yield f"Declared once more with their options: {counted(with_options, 'command')}"
    if found and found.left_out:
        yield "Left out:"
        yield from (f"  {one_line(name, _WIDEST)}: {one_line(why, 160)}" for name, why in found.left_out)
    for label, names in (
        ("State outside the project", draft.get(("state",), "roots")),
        ("Varies between runs", draft.names("masks")),
        ("Must agree", draft.names("quantities")),
    ):
        if names:
            yield f"{label}: {', '.join(names)}"
    yield from (f"Note: {remark}" for remark in draft.remarks)
    for finding in trial.shown.values():
        yield f"Found already: {finding.title}: {one_line(finding.seen, 120)}. Its step is marked `provokes`."
    yield from (f"The scenario does not pass yet: {title}" for title in trial.failing)
    if draft.untried:
        yield "init ended early, so what lacks evidence is only guessed. Left untried:"
        yield from (f"  {what}" for what in draft.untried)
    target = f"./{out}" if str(out) in bundled_names() else str(out)
    bench = Bench.open(target)  # with the user's edits, if it was learnt again
    yield ""
    instead = "Run init again, and let it finish." if draft.untried else ""
    yield from describe(bench.engine.spec, bench.plugins, instead)
    yield ""
    yield from saved.notes
    walks = ", and ".join(
        f"{path}, with {counted(len(proposal.scenarios[name].steps), 'step')}"
        for name, path in saved.scenarios.items()
    )
    yield f"Wrote {out / MANIFEST}{walks and ' and '}{walks}, after {counted(calls, 'call')} of {tool.name}."
    perturb = "" if draft.untried else " --perturb"
    quoted = shlex.quote(target)
    yield f"\nNext:\n  loopwalk run {quoted}{perturb}\n  loopwalk explore {quoted} --time 2m"


def _typed(pattern: CommandPattern) -> str:
    piped = "" if pattern.stdin is None else f" <<< {pattern.stdin.strip()}"
    return (pattern.template + piped).strip() or "(no arguments)"


def _commands(proposal: Proposal) -> Iterator[str]:
    draft = proposal.draft
    width = min(max(len(_typed(pattern)) for pattern in proposal.commands), _WIDEST)
    effects = max(len(pattern.effect) for pattern in proposal.commands)
    for pattern in proposal.commands:
        claims = draft.get(pattern.table, "reads_back", ())
        readers = dict.fromkeys(claim.get("read") or claim["file"] for claim in claims)
        notes = [
            *(["announces an id"] if draft.get(pattern.table, "mints") else []),
            *([f"read back by {' and '.join(readers)}"] if readers else []),
            *(["repeatable"] if draft.get(pattern.table, "repeatable") else []),
        ]
        columns = (
            f"{one_line(_typed(pattern), _WIDEST):<{width}}",
            f"{pattern.effect:<{effects}}",
            f"{pattern.output:<6}",
        )
        yield "  ".join(("", *columns, "; ".join(notes))).rstrip()
