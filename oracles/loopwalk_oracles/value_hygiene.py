"""Values that a call should not give or store."""

import re
from collections.abc import Iterator
from typing import Any

import attrs

from loopwalk import (
    ABSENT,
    ENGINE,
    PASS,
    WORKSPACE,
    Objection,
    RunResult,
    Scene,
    Unknown,
    Verdict,
    Verdicts,
    as_text,
    general_path,
    is_number,
    leaves,
    oracle,
    select,
    show,
)
from loopwalk.properties import (
    Property,
    Scoped,
    Table,
    described,
    witness,
)
from loopwalk_oracles.triggers import file_name, odd_input, trigger
from loopwalk_oracles.wording import diff_in

# Two segments or more, since `/name` is as likely to be a command as a path.
_ABSOLUTE_PATH = re.compile(r"/[^\s/:]+/[^\n]*")


@attrs.frozen
class ValueRule(Scoped):
    select: str = described("A selector for the values. Null is always allowed.", "$", syntax="selector")
    each: str = described(
        "A JSONPath for the objects that `select` and `at_most` start from.", "$", syntax="jsonpath"
    )
    commands: tuple[str, ...] = described("By default, all.", (), syntax="command")
    min: float | None = described("The least possible value.")
    max: float | None = described("The greatest possible value.")
    at_most: str | None = described("A selector for a value that it cannot exceed.", syntax="selector")
    matches: str | None = described("A regex for the whole value.", syntax="regex")


VALUES = Table("values", ValueRule, "Possible ranges and shapes.")


@oracle(
    "value-hygiene", "No NaN, undefined or impossible value is given or stored; outside paths are a smell"
)
def value_hygiene(scene: Scene) -> Verdicts:
    for result, needs in scene.calls():
        if result.answered:
            found: list[Verdict] = [*_junk(scene, result, needs), *_outside_paths(scene, result, needs)]
            folders = (change for change in result.changes if change.after and change.after.kind == "folder")
            unread = next((change.unread for change in folders if change.unread), "")
            yield from found or [Unknown(unread) if unread else PASS]
            if not scene.step.damaged:
                yield from _ranges(scene, result, needs)


def _junk(scene: Scene, result: RunResult, needs: tuple[str, ...]) -> Iterator[Objection]:
    """One leak tends to show in several places at once, so each token is reported at its first."""
    name, first = result.command, {junk.token: junk.where for junk in reversed(result.junk)}
    for token, where in first.items():
        # An answer that is nothing but the token comes from shared code that prints, not from the command.
        is_whole = result.value in (token, f"{token}\n")
        cause = (token, "$" if is_whole else name)
        is_unset = is_whole and result.effect == "read" and "unlisted" in scene.step.awkward
        title, seen = f"`{name}` answers with {token}", f"{token} at {where} in {show(result.value)}"
        yield Objection(
            cause,
            title,
            "a real value, or a refusal",
            seen,
            {"where": where},
            result,
            needs,
            trigger=trigger(scene, result),
            smell=is_unset,  # some tools say so that a setting has no value
            witnesses=[witness.says(result, token)],
        )
    for change in result.changes:
        for token in sorted(set(change.junk) - first.keys()):
            title, seen = f"`{name}` stores {token} in {file_name(change.path)}", f"{token} in {change.path}"
            yield Objection(
                (token, name),
                title,
                "a real value, or a refusal",
                seen,
                diff_in([change]),
                result,
                needs,
                trigger=odd_input(scene),
                witnesses=[witness.file_has(witness.after(result), change.path, token)],
            )


def _outside_paths(scene: Scene, result: RunResult, needs: tuple[str, ...]) -> Iterator[Objection]:
    outside = [
        (path, value)
        for path, value in leaves(result.value)
        if isinstance(value, str) and _ABSOLUTE_PATH.fullmatch(value) and not value.startswith(WORKSPACE)
    ]
    allowed = [select(path, {"$": result.value}) for path in scene.spec.outside_paths] if outside else []
    exempt = {*result.invocation.inputs, *(value for _, value in leaves(allowed))}
    for path, value in outside:
        if value not in exempt:
            key = next((part for part in reversed(path) if isinstance(part, str)), "$")
            place = "the engine's own folder" if value.startswith(ENGINE) else "a path outside the project"
            title, evidence = f"`{result.command}` gives {place} as `{key}`", {"where": general_path(path)}
            yield Objection(
                ("outside", key),
                title,
                "a path in the project",
                value,
                evidence,
                result,
                needs,
                smell=True,
                harm="minor",
                rests_on=(("outside_paths",),),
                witnesses=[witness.says(result, value)],
            )


def _ranges(scene: Scene, result: RunResult, needs: tuple[str, ...]) -> Verdicts:
    for name, rule in VALUES.of(scene.spec).items():
        if rule.commands and result.command not in rule.commands:
            continue
        found = select(rule.each, {"$": result.value})
        for holder in found if isinstance(found, list) and rule.each != "$" else [found]:
            for _, value in leaves(select(rule.select, {"$": holder})):
                # What the caller typed is the caller's business.
                if value is None or value is ABSENT or as_text(value) in result.args.values():
                    continue
                if expected := _broken(rule, value, holder):
                    title = f"`{result.command}` gives an impossible {name}"
                    evidence = {"selector": rule.select, "value": value}
                    yield Objection(
                        (name,),
                        title,
                        expected,
                        show(value),
                        evidence,
                        result,
                        needs,
                        trigger=trigger(scene, result),
                        rests_on=(("values", name),),
                        witnesses=[witness.has_value(result, value)],
                    )
                else:
                    yield PASS


def _broken(rule: ValueRule, value: Any, holder: Any) -> str:
    if rule.matches and not re.fullmatch(rule.matches, as_text(value)):
        return f"a match for {rule.matches}"
    limit = select(rule.at_most, {"$": holder}) if rule.at_most else None
    if is_number(value) and is_number(limit) and value > limit:
        return f"at most {rule.at_most}, which is {limit}"
    if is_number(value) and rule.min is not None and value < rule.min:
        return f"at least {rule.min:g}"
    return f"at most {rule.max:g}" if is_number(value) and rule.max is not None and value > rule.max else ""


VALUE_HYGIENE = Property("value-hygiene", (value_hygiene,), declares=VALUES)
