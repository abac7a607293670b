"""What a scenario's author said would happen."""

import shlex

from loopwalk import PASS, Kind, Objection, Scene, Verdicts, as_text, describe, oracle, passes, show
from loopwalk.properties import witness
from loopwalk_oracles import keys

# Other oracles report these, and one fault should give one finding.
_REPORTED_BY = {Kind.CRASH: "crash", Kind.TIMEOUT: "exit-contract", Kind.UNEXPECTED_EXIT: "exit-contract"}


@oracle("expectation", "A step ends as its `outcome` and `expect` say", scripted=True)
def expectation(scene: Scene) -> Verdicts:
    step, calls = scene.step.step, scene.step.calls
    for result in calls if step.outcome != "any" and not (step.provokes and step.outcome == "ok") else ():
        # A read's soft error is an answer too, and its form is a smell.
        answered = result.answered or (result.kind is Kind.SOFT_ERROR and result.effect != "write")
        regrade = scene.spec.regrade_of(_REPORTED_BY.get(result.kind, ""))
        is_reported = result.kind in _REPORTED_BY and (regrade is None or regrade.severity == "violation")
        if is_reported and not scene.store_damaged and not scene.is_guess(*keys.of_ending(result)):
            return
        if result.refused if step.outcome == "error" else answered:
            yield PASS
            continue
        wanted, verb = ("a refusal", "accepted") if step.outcome == "error" else ("success", "refused")
        what = 'answered "no" without refusing' if result.kind is Kind.NEGATIVE else f"was {verb}"
        cause, title = (result.command, verb), f"`{result.command}` {what}"
        yield Objection(
            cause,
            title,
            wanted,
            result.outcome,
            call=result,
            key=_key(scene, cause),
            # A step that must work and ends with a failing status has failed, whatever the target guesses.
            rests_on=() if result.exit_code else tuple(keys.of_outcome(result)),
            witnesses=[witness.exits(result)] if result.exit_code else [],
        )
        return
    command = calls[0].command if calls else step.action
    for observed in scene.step.observed("expectation"):
        seen = observed.readings[0].seen
        if passes(observed.test, seen, observed.expected):
            yield PASS
            continue
        yield Objection(
            (command, observed.name, observed.test),
            f"`{command}` gave an unexpected {observed.name}",
            describe(observed.test, observed.expected, seen),
            show(seen),
            {"selector": observed.name, "test": observed.test, "expected": observed.expected, "seen": seen},
            key=_key(scene, (command, observed.name, observed.test, as_text(observed.expected))),
            witnesses=[
                witness.every([*map(witness.exits, calls[:1]), witness.reads_as_now(observed.readings[0])])
            ],
        )


def _key(scene: Scene, parts: tuple[str, ...]) -> tuple[str, ...]:
    """Another call, or another value, is another expectation."""
    step = scene.step.step
    action = getattr(step, step.action)
    call = map(as_text, action if isinstance(action, tuple) else [action])
    settings = (f"{name}={value}" for name, value in sorted(step.env.items()))
    place = [
        f"{key}:{as_text(value)}"
        for key, value in (("cwd", step.cwd), ("stdin", step.stdin))
        if value is not None
    ]
    command, *rest = parts
    return (
        command,
        *map(scene.step.as_written, rest),
        shlex.join(map(scene.step.as_written, (*place, *settings, *call))),
    )
