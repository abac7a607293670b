"""Joining the parts of a run that was spread over shards or workers."""

from collections import Counter
from collections.abc import Sequence

import attrs

from loopwalk.errors import InputError
from loopwalk.judge.coverage import summed_uses, worst_trials
from loopwalk.judge.judge import demote_unconfirmed
from loopwalk.model.finding import Case, Doubt, Finding, Severity, Tally
from loopwalk.model.labels import engine_label, stamp_label
from loopwalk.model.run import Exploration, Run, Totals
from loopwalk.text import some


def merged(runs: Sequence[Run], names: Sequence[str] = ()) -> Run:
    """`names` are for messages. Held findings stay held; what is stale is for the baseline to say again.

    Either every part has a shard number and all shards are there, or none has one.
    """
    if not runs:
        raise InputError("there is no run to merge. Give the JSON report of each shard.")
    parts = list(zip(names or [f"part {number + 1}" for number in range(len(runs))], runs, strict=True))
    if errors := _mixed(parts) or _incomplete(parts) or _overlapping(parts) or _left_out(parts):
        raise InputError(*errors)
    runs = _with_unique_names(sorted(runs, key=lambda run: run.shard or ()))
    traces = [trace for run in runs for trace in run.traces]
    if runs[0].shard:
        traces.sort(key=lambda trace: f"{trace.name}.")  # as their files are sorted
    order = {trace.name: index for index, trace in enumerate(traces)}
    findings = _confirmed_together(runs)
    started = min(run.provenance.started for run in runs)
    return attrs.evolve(
        runs[0],
        provenance=attrs.evolve(runs[0].provenance, started=started),
        traces=tuple(traces),
        findings=tuple(sorted(findings, key=lambda finding: order[finding.scenario])),
        oracles=summed_tallies([run.oracles for run in runs]),
        totals=summed([run.totals for run in runs]),
        doubts=tuple(sorted(_doubts(runs), key=lambda doubt: order.get(doubt.scenario, -1))),
        stale=(),
        holds_not_met=0,
        shard=None,
        selection=None,
        exploration=_exploration([run.exploration for run in runs if run.exploration]),
        interrupted=any(run.interrupted for run in runs),
        unconfirmed=tuple(sorted({fingerprint for run in runs for fingerprint in run.unconfirmed})),
    )


def _mixed(parts: list[tuple[str, Run]]) -> list[str]:
    first_name, first = parts[0]
    errors = []
    for name, run in parts[1:]:
        if _engine(run) != _engine(first):
            problem = f"it tested {_engine(run)}, but {first_name} tested {_engine(first)}"
        elif run.declarations != first.declarations:
            problem = f"its target.toml is not the one that {first_name} had"
        elif run.shard and first.shard and _command_line(run) != _command_line(first):
            problem = f"it is from `{_command_line(run)}`, but {first_name} is from `{_command_line(first)}`"
        elif run.shard and _sources(run) != _sources(first):
            problem = f"it was made with {_sources(run)}, but {first_name} with {_sources(first)}"
        else:
            continue
        errors.append(f"{name}: {problem}. Merge only the parts of one run.")
    return errors


def _engine(run: Run) -> str:
    engine = run.provenance.engine
    return f"{engine_label(run)} ({engine.digest[:12] if engine.digest else 'no digest'})"


def _command_line(run: Run) -> str:
    seed = f" --seed {run.exploration.seed}" if run.exploration else ""
    return f"{run.mode}{seed} --shard I/{run.shard[1] if run.shard else 1}"


def _sources(run: Run) -> str:
    """A report that a part left in the checkout makes it dirty, so that is no difference."""
    stamps = run.provenance.suite, run.provenance.harness
    suite, harness = (stamp_label(stamp | {"dirty": False}) for stamp in stamps)
    return f"suite {suite} and harness {harness}"


def _incomplete(parts: list[tuple[str, Run]]) -> list[str]:
    shards = {name: run.shard for name, run in parts if run.shard}
    if not shards:
        return []
    if whole := [name for name, run in parts if not run.shard]:
        return [f"{name}: this is a whole run, and not a shard. Leave it out." for name in whole]
    count = next(iter(shards.values()))[1]
    given = Counter(run.shard[0] for _, run in parts if run.shard)
    errors = [
        f"shard {number}/{count} is given {times} times, in "
        f"{some([name for name, shard in shards.items() if shard[0] == number])}. Give it once."
        for number, times in sorted(given.items())
        if times > 1
    ]
    if missing := [f"{number}/{count}" for number in range(1, count + 1) if number not in given]:
        subject = f"shards {some(missing)} are" if len(missing) > 1 else f"shard {missing[0]} is"
        errors.append(f"{subject} missing. Give the report of every shard.")
    return errors


def _overlapping(parts: list[tuple[str, Run]]) -> list[str]:
    first_part: dict[str, int] = {}
    for index, (name, run) in enumerate(parts):
        for trace in run.traces if run.mode == "run" else ():
            if (first := first_part.setdefault(trace.name, index)) != index:
                problem = f"the scenario {trace.name} is in {parts[first][0]} too"
                return [f"{name}: {problem}. Merge only the parts of one run."]
    perturbed = {trace.perturbed: name for name, run in parts if run.shard for trace in run.traces}
    if len(perturbed) > 1 and parts[0][1].mode == "run":
        return [f"{perturbed[True]}: it was perturbed, but {perturbed[False]} was not. Run both alike."]
    return []


def _left_out(parts: list[tuple[str, Run]]) -> list[str]:
    """Shards divide what each selected, so two selections can leave a scenario to no shard."""
    selections = {name: set(run.selection) for name, run in parts if run.selection is not None}
    wanted = {scenario for selection in selections.values() for scenario in selection}
    fix = "Run every shard with the same scenarios and the same -k."
    errors = [
        f"{name}: it leaves out {some(sorted(wanted - selection))}, which another selected. {fix}"
        for name, selection in selections.items()
        if selection != wanted
    ]
    missing = sorted(wanted - {trace.name for _, run in parts for trace in run.traces})
    if missing and not errors and not any(run.interrupted for _, run in parts):
        return [f"no shard walked {some(missing)}. {fix}"]
    return errors


def _with_unique_names(runs: list[Run]) -> list[Run]:
    """Two explorations may give their walks the same names."""
    counts = Counter(trace.name for run in runs for trace in run.traces)

    def renamed(run: Run, number: int) -> Run:
        def name(old: str) -> str:
            return f"{old} (part {number})" if counts[old] > 1 and run.mode == "explore" else old

        return attrs.evolve(
            run,
            traces=tuple(attrs.evolve(trace, name=name(trace.name)) for trace in run.traces),
            findings=tuple(
                attrs.evolve(finding, scenario=name(finding.scenario)) for finding in run.findings
            ),
            doubts=tuple(attrs.evolve(doubt, scenario=name(doubt.scenario)) for doubt in run.doubts),
        )

    return [renamed(run, number) for number, run in enumerate(runs, 1)]


def _confirmed_together(runs: Sequence[Run]) -> list[Finding]:
    """Each part reran its own findings. A case that showed again in any part is confirmed in all."""
    findings = [_as_judged(run, finding) for run in runs for finding in run.findings]
    best: dict[Case, tuple[int, int]] = {}
    for finding in findings:
        best[finding.case] = max(best.get(finding.case, (0, 0)), (finding.shown, finding.tries))
    return [
        demote_unconfirmed(finding, *best[finding.case]) if finding.tries else finding for finding in findings
    ]


def _as_judged(run: Run, finding: Finding) -> Finding:
    """Restores the severity of a violation that became a smell because its own part's rerun missed it."""
    if not finding.tries or finding.shown or finding.guesses or finding.oracle not in run.oracles:
        return finding
    regrade = run.declarations.regrade_of(finding.oracle, finding.cause)
    severity = Severity(regrade.severity) if regrade else run.oracles[finding.oracle].severity
    reason = regrade.reason if regrade else ""
    return attrs.evolve(finding, severity=severity, reason=finding.reason if finding.held else reason)


def _doubts(runs: Sequence[Run]) -> list[Doubt]:
    """One that is about no scenario comes from every part, and is kept once."""
    doubts = [doubt for run in runs for doubt in run.doubts]
    return [
        *dict.fromkeys(doubt for doubt in doubts if not doubt.scenario),
        *(doubt for doubt in doubts if doubt.scenario),
    ]


def summed_tallies(parts: Sequence[dict[str, Tally]]) -> dict[str, Tally]:
    sums: dict[str, Tally] = {}
    for name, tally in (item for part in parts for item in part.items()):
        total = sums.setdefault(name, Tally(tally.severity))
        total.checked += tally.checked
        total.fired += tally.fired
        total.unknown += tally.unknown
    return sums


def summed(parts: Sequence[Totals]) -> Totals:
    """Time is summed like the rest: it is what the parts cost, and not the time on the clock."""
    return Totals(*(round(sum(column), 3) for column in zip(*map(attrs.astuple, parts), strict=True)))


def _exploration(parts: list[Exploration]) -> Exploration | None:
    if not parts:
        return None
    reached = tuple(sorted({item for part in parts for item in part.reached}))
    curve: dict[str, int] = {}
    for group, calls in (item for part in parts for item in part.curve.items()):
        curve[group] = min(calls, curve.get(group, calls))
    return attrs.evolve(
        parts[0],
        actions=sum(part.actions for part in parts),
        covered=len(reached),
        coverable=max(part.coverable for part in parts),
        corpus=sum(part.corpus for part in parts),
        never_succeeded=tuple(
            name for name in parts[0].never_succeeded if all(name in part.never_succeeded for part in parts)
        ),
        curve=curve,
        commands=summed_uses([part.commands for part in parts]),
        mutations=worst_trials([part.mutations for part in parts]),
        reached=reached,
        unreached=tuple(name for name in parts[0].unreached if all(name in part.unreached for part in parts)),
        untested=parts[0].untested if all(part.untested for part in parts) else "",
        not_warm=next((part.not_warm for part in parts if part.not_warm), ""),
    )
