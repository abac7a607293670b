"""The form of one answer: its exit status, its format, and how it reports failure."""

from loopwalk import ABSENT, PASS, Kind, Objection, RunResult, Scene, Verdicts, expects, oracle, select
from loopwalk_oracles.wording import outcome_of

_JSON = ("json", "jsonl")
_CAN_BE_BROKEN = (*_JSON, "none")


@oracle("exit-contract", "A call ends in time, with an exit status that the target declares and that fits")
def exit_contract(scene: Scene) -> Verdicts:
    for result, needs in scene.calls():
        name, code = result.command, result.exit_code
        if result.kind is Kind.TIMEOUT:
            cause, title, expected = (
                "timeout",
                f"`{name}` does not end",
                f"an end within {scene.spec.timeout:g} s",
            )
        elif result.kind is Kind.UNEXPECTED_EXIT and result.malformed:
            cause, title, expected = "flood", f"`{name}` prints without end", "an answer of a sane size"
        elif result.kind is Kind.UNEXPECTED_EXIT:
            cause, title, expected = f"exit {code}", f"`{name}` exits {code}", "a declared exit status"
        elif result.ok and result.error is not None:
            cause, title, expected = (
                "error with success",
                f"`{name}` reports an error but exits {code}",
                "failure",
            )
        else:
            yield PASS
            continue
        seen = result.malformed or outcome_of(result)
        yield Objection((cause, name), title, expected, seen, {"exit": code}, result, needs)


@oracle(
    "json-contract",
    "What is declared as JSON parses, and errors come in their envelope",
    needs='output = "json" on a command',
    is_on=lambda spec: (
        spec.errors.envelope
        or spec.pointer
        or any((one.output or spec.output) in _CAN_BE_BROKEN for one in spec.commands.values())
        or any(flag.output in _CAN_BE_BROKEN for flag in spec.flags.values())
    ),
)
def json_contract(scene: Scene) -> Verdicts:
    for result, needs in scene.calls():
        name = result.command
        if result.envelope_promised:
            title = f"`{name}` fails with plain text where an error envelope is promised"
            yield Objection(
                ("plain error", name), title, "a structured error", outcome_of(result), {}, result, needs
            )
        elif result.ok and result.malformed:
            title, seen = (
                f"`{name}` does not answer in its declared format",
                f"{result.malformed}; {outcome_of(result)}",
            )
            yield Objection(("malformed", name), title, result.output, seen, {}, result, needs)
        elif (result.ok and result.output in _JSON) or result.kind is Kind.STRUCTURED_ERROR:
            yield PASS


@oracle(
    "soft-error-exit-zero",
    "A failure is not reported with a success status",
    severity="smell",
    needs="errors.soft",
    is_on=lambda spec: spec.errors.soft,
)
def soft_error_exit_zero(scene: Scene) -> Verdicts:
    for result in scene.step.calls if scene.spec.errors.soft else ():
        if result.kind is Kind.SOFT_ERROR and result.exit_code == 0:
            title = "Failures are reported with exit status 0"
            yield Objection(("soft error",), title, "a failing exit status", outcome_of(result), call=result)
        elif result.exit_code == 0 or result.refused:
            yield PASS


@oracle("untyped-success", "A success can be read by a program", severity="smell")
def untyped_success(scene: Scene) -> Verdicts:
    for result in scene.step.calls:
        if not result.declared and result.command in scene.spec.commands and scene.step.step.outcome == "any":
            continue  # a generated misuse of a declared command
        if result.kind is Kind.PROSE and result.output in ("auto", "text"):
            title = "Some commands answer only in prose"
            yield Objection(("prose",), title, "JSON, or a declared format", outcome_of(result), call=result)
        elif result.ok:
            yield PASS


@oracle(
    "contract-conflict",
    "No call falls between two statements of the engine's that contradict each other",
    severity="smell",
    needs="[conflicts.NAME]",
    is_on=lambda spec: spec.conflicts,
)
def contract_conflict(scene: Scene) -> Verdicts:
    for result in scene.step.calls:
        for name, conflict in scene.spec.conflicts.items():
            if not all(expects(wanted, select(one, _roots(result))) for one, wanted in conflict.when.items()):
                yield PASS
                continue
            first, second = (f"{statement.says} ({statement.source})" for statement in conflict.statements)
            evidence = {"statements": [first, second], "call": outcome_of(result)}
            yield Objection(
                (name,), f"The engine's contract contradicts itself: {name}", first, second, evidence, result
            )


def _roots(result: RunResult) -> dict[str, object]:
    error = ABSENT if result.error is None else result.error
    return {"$": result.value, "error": error, "exit": result.exit_code, "kind": result.kind.value}
