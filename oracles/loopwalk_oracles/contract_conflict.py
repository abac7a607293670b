"""Calls for which the engine's own documents ask for two things that exclude each other."""

from typing import Any

import attrs

from loopwalk import ABSENT, PASS, Objection, RunResult, Scene, Verdicts, expects, oracle, select
from loopwalk.properties import Errors, Property, Scoped, Table, TargetSpec, described, expectation_errors


@attrs.frozen
class Statement:
    says: str
    source: str


@attrs.frozen
class Conflict(Scoped):
    statements: tuple[Statement, ...] = described("Two statements that cannot both be kept.", ())
    when: dict[str, Any] = described("Selectors and values, as in `expect`, that mark such a call.", dict)


def _errors(conflict: Conflict, _: TargetSpec) -> Errors:
    yield from expectation_errors(("when",), conflict.when)
    if len(conflict.statements) != 2 or not conflict.when:
        yield (), "a conflict needs two `statements` and a `when`"


CONFLICTS = Table("conflicts", Conflict, "Places where the engine's contract contradicts itself.", _errors)


@oracle(
    "contract-conflict",
    "No call meets a case on which the engine's documents contradict each other",
    severity="smell",
    harm="minor",
    needs="[conflicts.NAME]",
    is_on=CONFLICTS.of,
    about_form=True,
    matters="A caller cannot tell which of the two statements to rely on.",
)
def contract_conflict(scene: Scene) -> Verdicts:
    for result in scene.step.calls:
        for name, conflict in CONFLICTS.of(scene.spec).items():
            if not all(
                expects(wanted, select(selector, _roots(result)))
                for selector, wanted in conflict.when.items()
            ):
                yield PASS
                continue
            first, second = (f"{statement.says} ({statement.source})" for statement in conflict.statements)
            evidence = {"statements": [first, second], "call": result.outcome}
            title = f"The tool's documents say two things about this answer of `{result.command}`: {name}"
            yield Objection((name,), title, first, second, evidence, result, rests_on=(("conflicts", name),))


def _roots(result: RunResult) -> dict[str, object]:
    error = ABSENT if result.error is None else result.error
    return {"$": result.value, "error": error, "exit": result.exit_code, "kind": result.kind.value}


CONTRACT_CONFLICT = Property("contract-conflict", (contract_conflict,), declares=CONFLICTS)
