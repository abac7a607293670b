"""The phrases that every format shares."""

import shlex
from collections.abc import Sequence

import attrs

from loopwalk.model.finding import Doubt, Finding, Severity
from loopwalk.model.invocation import Invocation
from loopwalk.model.labels import stamp_label
from loopwalk.model.run import Group, Run
from loopwalk.model.trace import StepRecord
from loopwalk.text import counted, some

_STDIN_IN_A_CALL, _STDIN_IN_A_LABEL = 200, 24  # characters
STANDINGS = ("new", "held", "provoked", "smell")


def standing(finding: Finding) -> str:
    """One of STANDINGS. Only `new` fails a run."""
    if finding.held:
        return "held"
    if finding.provoked:
        return "provoked"
    return "smell" if finding.severity is Severity.SMELL else "new"


def is_held_violation(finding: Finding) -> bool:
    """To a test runner, it is an expected failure."""
    return finding.held and finding.severity is Severity.VIOLATION


def engine_digest(run: Run) -> str:
    engine = run.provenance.engine
    return f"engine {(engine.digest or engine.program or 'not digested')[:12]}"


def stamps(run: Run) -> str:
    """What is not known is left out. The JSON report has it all."""
    suite, harness = map(stamp_label, (run.provenance.suite, run.provenance.harness))
    parts = [engine_digest(run)] if run.provenance.engine.digest else []
    if suite != "unknown":
        parts.append(f"suite {suite}")
    return ", ".join([*parts, f"harness {harness}"])


def replay_command(finding: Finding) -> str:
    return f"loopwalk replay {shlex.quote(finding.fingerprint)}"


def call_line(call: Invocation, stdin_shown: int = _STDIN_IN_A_CALL, program: str = "") -> str:
    """Standard input comes before the arguments, so a long one is cut, or it would push them out of sight."""
    if call.stdin and len(call.stdin) > stdin_shown:
        call = attrs.evolve(call, stdin=call.stdin[:stdin_shown] + "…")
    if not call.argv and call.shell():
        program = "ENGINE"  # a pipe or a `cd` needs a command after it
    return call.shell(program)


def step_label(record: StepRecord) -> str:
    step = record.step
    if calls := step.invocations:
        lines = (call_line(call, _STDIN_IN_A_LABEL, "exec" if step.exec else "") for call in calls)
        return " & ".join(lines) or "(no arguments)"
    if step.mutate is not None:
        return f"mutate {step.mutate} {step.files or ''}".rstrip()
    action = next(iter(step.actions), "nothing")
    subject = getattr(step, action, None)
    return f"{action} {subject}" if isinstance(subject, str) else action


def where(run: Run, finding: Finding) -> str:
    record = run.own_step(finding)
    side = f", on a branch ({record.branches[finding.branch[0]].label})" if finding.branch else ""
    at = f" at {record.at}" if record.at else ""
    return f"{finding.scenario}, step {finding.step + 1}{at}{side}"


def facts(run: Run, group: Group) -> list[tuple[str, str]]:
    """All that is said of a group, but for its title and its repro."""
    finding, count = group.example, len(group.findings)
    rows = [
        ("harm", finding.harm),
        ("where", where(run, finding)),
        ("source", "" if run.mode == "explore" else run.own_step(finding).origin),
        ("call", call_line(finding.invocation)),
        ("input", ", ".join(finding.inputs)),
        ("expected", finding.expected),
        ("seen", finding.seen),
        ("syscalls", system_calls(finding)),
        ("occurs", f"{count:,} times{_by(group.commands)}" if count > 1 else ""),
        ("rerun", _rerun(run, finding)),
        *(("guess", guess) for guess in guesses(finding)),
        ("held" if finding.held else "note", finding.reason),
        ("not held", finding.resembles),
    ]
    return [(label, text) for label, text in rows if text or label in ("expected", "seen")]


def system_calls(finding: Finding) -> str:
    """Those around the point of its kill, failure or pause."""
    calls = finding.evidence.get("system calls")
    return "\n".join(map(str, calls)) if isinstance(calls, list) else ""


def guesses(finding: Finding) -> list[str]:
    return [f"`{place}` in target.toml is not confirmed: {why}" for place, why in finding.guesses.items()]


def _by(commands: Sequence[str]) -> str:
    return f", by {some(commands)}" if len(commands) > 1 else ""


def _rerun(run: Run, finding: Finding) -> str:
    if not finding.tries:
        return "not confirmed: the budget ended first" if finding.fingerprint in run.unconfirmed else ""
    varies = "; it is nondeterministic" if finding.intermittent else ""
    if not finding.shown:
        return f"did not recur in {counted(finding.tries, 'try', 'tries')}{varies}"
    return f"showed again in {finding.shown} of {counted(finding.tries, 'try', 'tries')}{varies}"


def doubt_label(doubt: Doubt) -> str:
    place = f"{doubt.scenario}, step {doubt.step + 1}: " if doubt.scenario else ""
    oracle = f"{doubt.oracle}: " if doubt.oracle else ""
    return place + oracle + doubt.message


def group_counts(run: Run) -> dict[str, int]:
    found = [standing(group.example) for group in run.groups]
    return {name: found.count(name) for name in STANDINGS}


def verdict_detail(run: Run) -> str:
    counts = group_counts(run)
    parts = [counted(counts["new"], "new violation") if counts["new"] else _without_violations(run)]
    parts += (f"{counts[name]:,} {name}" for name in ("held", "provoked") if counts[name])
    if counts["smell"]:
        parts.append(counted(counts["smell"], "smell"))
    if run.interrupted and counts["new"]:
        parts.append("interrupted")
    if not run.interrupted and (counts["new"] or not run.steps_left):
        parts += left_untried(run)
    return ", ".join(parts)


def left_untried(*runs: Run) -> list[str]:
    """One phrase or none, for the run that has the most left. A perturbation is a family on a command."""
    if steps := max(run.steps_left for run in runs):
        return [f"{counted(steps, 'scripted step')} left untried"]
    left = max(
        sum(len(commands) for trace in run.traces for commands in trace.perturbations_left.values())
        for run in runs
    )
    return [f"{counted(left, 'perturbation')} left untried"] if left else []


def _without_violations(run: Run) -> str:
    if run.verdict != "inconclusive":
        return "no new violation"
    if run.interrupted:
        return "interrupted"
    if run.steps_left:
        return f"the budget ended with {left_untried(run)[0]}"
    if run.exploration and run.exploration.untested:
        return f"nothing was tested: {run.exploration.untested}"
    if any(doubt.blocking for doubt in run.doubts):
        return "some checks were inconclusive"
    return "nothing was checked"


def effort(run: Run) -> str:
    walked = [trace for trace in run.traces if not trace.not_run and (trace.steps or not trace.untried)]
    parts = []
    if run.mode == "run":
        parts += [
            counted(len(walked), "scenario"),
            counted(sum(len(trace.steps) for trace in walked), "step"),
        ]
    if run.exploration:
        parts.append(counted(run.exploration.actions, "generated step"))
    parts.append(counted(sum(tally.checked for tally in run.oracles.values()), "check"))
    calls, warm = run.totals.calls, run.totals.warm_calls
    parts.append(counted(calls, "engine call") + (f" ({warm:,} warm, {calls - warm:,} real)" if warm else ""))
    return f"{', '.join(parts)} in {duration(run.totals.seconds)}"


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 120 else f"{seconds // 60:.0f} min {int(seconds % 60)} s"
