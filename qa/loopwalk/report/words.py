"""The phrases that every format shares."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

import attrs

from loopwalk.model.finding import Doubt, Finding, Severity
from loopwalk.model.invocation import Invocation
from loopwalk.model.labels import SHORT, engine_label, label_of, stamp_label
from loopwalk.model.run import EngineStamp, Group, Run
from loopwalk.model.trace import Branch, StepRecord
from loopwalk.text import counted, some

T = TypeVar("T", Finding, Doubt)

_STDIN_IN_A_CALL, _STDIN_IN_A_LABEL = 200, 24  # characters
STANDINGS = ("new", "held", "provoked", "smell")
_MAY_MATTER = {
    "data-loss": "A user may lose data this way.",
    "wrong-answer": "A user or a script may act on a wrong answer.",
    "crash": "A user may be stopped by this, with no way to go on.",
    "minor": "It may surprise a user, or trip a script.",
}


def standing(finding: Finding) -> str:
    """One of STANDINGS, or in a comparison `excused`. Only `new` fails a run."""
    if finding.held:
        return "excused" if finding.excuse else "held"
    if finding.provoked:
        return "provoked"
    return "smell" if finding.severity is Severity.SMELL else "new"


def by_step(items: Iterable[T]) -> defaultdict[tuple[str, int], list[T]]:
    """By scenario and step. A branch counts as the step that it starts from."""
    found: defaultdict[tuple[str, int], list[T]] = defaultdict(list)
    for item in items:
        found[item.scenario, item.step].append(item)
    return found


def why_it_matters(finding: Finding) -> str:
    """Empty for a violation, whose title says it."""
    return finding.matters or _MAY_MATTER[finding.harm] if finding.severity is Severity.SMELL else ""


def is_held_violation(finding: Finding) -> bool:
    """To a test runner, it is an expected failure."""
    return finding.held and finding.severity is Severity.VIOLATION


def engine_digest(run: Run) -> str:
    """Its name, where not all of its files are known."""
    engine = run.provenance.engine
    return f"engine {(engine.digest or engine.program or '')[:12] or engine_label(run)}"


def engine_version(engine: EngineStamp) -> str:
    name = label_of(engine)
    if not (engine.release or engine.commit):  # a bare digest would pass for a commit
        digest = (engine.digest or engine.program or "")[:SHORT]
        name = f"{engine.target}, release unknown" + (
            f" (its files have the digest {digest})" if digest else ""
        )
    return name + (f", on {engine.runtime}" if engine.runtime else "")


def stamps(run: Run) -> str:
    """What is not known is left out. The JSON report has it all."""
    suite, harness = map(stamp_label, (run.provenance.suite, run.provenance.harness))
    parts = [engine_digest(run)] if run.provenance.engine.digest else []
    if suite != "unknown":
        parts.append(f"suite {suite}")
    return ", ".join([*parts, f"harness {harness}"])


def replay_command(finding: Finding) -> str:
    return f"loopwalk replay {shlex.quote(finding.group)}"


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


def branch_label(branch: Branch) -> str:
    """With its mutations and their files, unless there are many."""
    made = [made for record in branch.steps for made in record.mutated]
    names = list(dict.fromkeys(f"{mutation.id} on {mutation.path}" for mutation in made))
    if len(names) > 2:
        return f"{branch.label}: {counted(len(names), 'mutation')}"
    return f"{branch.label}: {' and '.join(names)}" if names else branch.label


def where(run: Run, finding: Finding) -> str:
    record = run.own_step(finding)
    side = f", on a branch ({branch_label(record.branches[finding.branch[0]])})" if finding.branch else ""
    at = f" at {record.at}" if record.at else ""
    if run.mode == "explore":  # its walk is named after the finding
        return f"step {finding.step + 1} of its repro"
    return f"{finding.scenario}, step {finding.step + 1}{at}{side}"


def facts(run: Run, group: Group) -> list[tuple[str, str]]:
    """All that is said of a group, but for its title and its repro."""
    finding, count = group.example, len(group.findings)
    rows = [
        ("call", call_line(finding.invocation)),
        ("expected", finding.expected),
        ("seen", finding.seen),
        ("control", control(run.step_of(finding))),
        ("syscalls", system_calls(finding)),
        ("why", why_it_matters(finding)),
        ("harm", finding.harm),
        ("version", engine_version(run.provenance.engine)),
        ("where", where(run, finding)),
        ("source", "" if run.mode == "explore" else run.own_step(finding).origin),
        ("input", ", ".join(finding.inputs)),
        ("occurs", f"{count:,} times{_by(group.commands)}" if count > 1 else ""),
        ("also", _other_symptoms(group)),
        ("rerun", _rerun(run, finding)),
        *(("guess", guess) for guess in guesses(finding)),
        ("held" if standing(finding) == "held" else "note", finding.reason),
        ("not held", finding.resembles),
    ]
    return [(label, text) for label, text in rows if text or label in ("expected", "seen")]


def _other_symptoms(group: Group) -> str:
    """Findings of other oracles may have joined the group, since they have its cause."""
    titles = {finding.oracle: finding.title for finding in reversed(group.findings)}
    return "\n".join(title for oracle, title in titles.items() if oracle != group.example.oracle)


def control(record: StepRecord) -> str:
    """The call that was made without the odd ingredient, and how it ended."""
    if not (probes := record.controls):
        return ""
    result = probes[0].result
    ending = "succeeds" if result.ok else f"ends with status {result.exit_code}"
    if probes[0].snapshot == "clean":
        return f"the same call {ending} without the mutation"
    return f"{call_line(result.invocation)} {ending}"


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
