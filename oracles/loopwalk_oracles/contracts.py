"""The form of one answer: its exit status, its format, and how it reports failure."""

from collections import Counter

from loopwalk import PASS, Kind, Objection, RunResult, Scene, Verdicts, oracle
from loopwalk.properties import witness
from loopwalk_oracles import keys
from loopwalk_oracles.texts import words_in
from loopwalk_oracles.triggers import odd_input, trigger

_JSON = ("json", "jsonl")
_CAN_BE_BROKEN = (*_JSON, "none")


@oracle(
    "exit-contract",
    "A call ends in time, with an exit status that the target declares and that fits",
    harm="crash",
)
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
        seen = result.malformed or result.outcome
        yield Objection(
            (cause, name),
            title,
            expected,
            seen,
            {"exit": code},
            result,
            needs,
            trigger=trigger(scene, result),
            key=_refrain(result) if cause == "flood" else (),
            rests_on=keys.of_ending(result),
            witnesses=[_ends_so(result)],
        )


@oracle(
    "json-contract",
    "What is declared as JSON parses, and errors come in their envelope",
    harm="minor",
    needs='output = "json" on a command',
    is_on=lambda spec: (
        spec.errors.envelope
        or spec.pointer
        or any((command.output or spec.output) in _CAN_BE_BROKEN for command in spec.commands.values())
        or any(flag.output in _CAN_BE_BROKEN for flag in spec.flags.values())
    ),
)
def json_contract(scene: Scene) -> Verdicts:
    for result, needs in scene.calls():
        name = result.command
        if result.envelope_promised:
            title = f"`{name}` fails with plain text where a structured error is promised"
            yield Objection(
                ("plain error", name),
                title,
                "a structured error",
                result.outcome,
                {},
                result,
                needs,
                trigger=odd_input(scene),
                smell=_did_not_ask_for_json(scene, result),
                rests_on=(
                    ("errors", "envelope"),
                    ("commands", name, "exits", "usage"),
                    *keys.of_command(name, "output"),
                    *keys.of_outcome(result),
                ),
                witnesses=[_is_no_json(result)],
            )
        elif result.ok and result.malformed:
            title, seen = (
                f"`{name}` does not answer in its declared format",
                f"{result.malformed}; {result.outcome}",
            )
            yield Objection(
                ("malformed", name),
                title,
                result.output,
                seen,
                {},
                result,
                needs,
                trigger=odd_input(scene),
                rests_on=(*keys.of_command(name, "output"), ("pointer",), *keys.of_outcome(result)),
                witnesses=[_is_no_json(result)],
            )
        elif (result.ok and result.output in _JSON) or result.kind is Kind.STRUCTURED_ERROR:
            yield PASS


@oracle(
    "soft-error-exit-zero",
    "A failure is not reported with a success status",
    severity="smell",
    harm="minor",
    needs="errors.soft",
    is_on=lambda spec: spec.errors.soft,
    matters="A script that checks only the exit status takes the failure for a success.",
    about_form=True,
)
def soft_error_exit_zero(scene: Scene) -> Verdicts:
    for result in scene.step.calls if scene.spec.errors.soft else ():
        if result.kind is Kind.SOFT_ERROR and result.exit_code == 0:
            title = f"`{result.command}` reports a failure, but exits 0"
            yield Objection(
                ("soft error",),
                title,
                "a failing exit status",
                result.outcome,
                call=result,
                rests_on=(("errors", "soft"),),
                witnesses=[_ends_so(result)],
            )
        elif result.exit_code == 0 or result.refused:
            yield PASS


@oracle(
    "untyped-success",
    "A success can be read by a program",
    severity="smell",
    harm="minor",
    about_form=True,
    matters='A script has to parse wording that may change. If that is meant, declare `output = "text"`.',
)
def untyped_success(scene: Scene) -> Verdicts:
    for result in scene.step.calls:
        if not result.declared and result.command in scene.spec.commands and scene.step.step.outcome == "any":
            continue  # a generated misuse of a declared command
        if result.kind is Kind.PROSE and result.output == "auto":
            title = f"`{result.command}` answers only in prose"
            yield Objection(
                ("prose",),
                title,
                "JSON, or a declared format",
                result.outcome,
                call=result,
                rests_on=tuple(keys.of_command(result.command, "output")),
                witnesses=[_is_no_json(result)],
            )
        elif result.ok:
            yield PASS


def _refrain(result: RunResult) -> tuple[str, ...]:
    """The end of a line that it repeats, such as a prompt. Many commands may share that loop."""
    lines = f"{result.stdout}\n{result.stderr}".split("\n")
    [(ending, count)] = Counter(tuple(words_in(line)[-4:]) for line in lines).most_common(1)
    return ("flood", *ending) if ending and count > 2 else ()


def _did_not_ask_for_json(scene: Scene, result: RunResult) -> bool:
    """Where other commands take an option for JSON, the envelope may come only with that."""
    envelope, commands = scene.spec.errors.envelope, scene.spec.commands.values()
    has_option = any("--json" in (command.run or "").split() for command in commands)
    return has_option and "--json" not in result.argv and not (envelope and envelope.always)


def _ends_so(result: RunResult) -> witness.Witness:
    """Status 0 alone would be true of a mended call too."""
    return (
        witness.exits(result)
        if result.exit_code
        else witness.exits(result) & witness.quotes(result, result.error)
    )


def _is_no_json(result: RunResult) -> witness.Witness:
    return witness.exits(result) & witness.prints_no_json(result)
