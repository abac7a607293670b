"""What `loopwalk list` says when a target's declarations weaken an oracle for every command."""

from collections.abc import Callable, Iterable

from loopwalk.properties import TargetSpec, are_all_guessed
from loopwalk_oracles.keys import Keys

Limit = Callable[[TargetSpec], str]


def first_of(*limits: Limit) -> Limit:
    return lambda spec: next(filter(None, (limit(spec) for limit in limits)), "")


def guessed(what: str, paths: Callable[[TargetSpec], Iterable[Keys]]) -> Limit:
    return lambda spec: f"only smells, since {what} is a guess" if are_all_guessed(spec, paths(spec)) else ""


def guessed_table(name: str) -> Limit:
    return guessed(
        f"every entry of [{name}]", lambda spec: ((name, entry) for entry in getattr(spec, name, ()))
    )


def guessed_commands(key: str, is_declared: Callable[[object], bool]) -> Limit:
    def paths(spec: TargetSpec) -> Iterable[Keys]:
        values = ((name, getattr(command, key)) for name, command in spec.commands.items())
        return (("commands", name, key) for name, value in values if is_declared(value))

    return guessed(f"every `{key}` that it checks", paths)


def all_writes_partial(spec: TargetSpec) -> str:
    excused = [bool(command.partial) for command in spec.commands.values() if command.effect == "write"]
    return "no refusal is checked, since every write is `partial`" if _all_of(excused) else ""


def no_write_generated(spec: TargetSpec) -> str:
    spared = [not command.generate for command in spec.commands.values() if command.effect == "write"]
    return "only what a scenario asks for, since every write has generate = false" if _all_of(spared) else ""


def all_answers_masked(spec: TargetSpec) -> str:
    masks = [mask for mask in spec.masks.values() if mask.hides_all and not mask.twins_only]
    masked = [any(name in (mask.commands or [name]) for mask in masks) for name in spec.commands]
    return "no answer is compared, since each is masked whole" if _all_of(masked) else ""


def all_kinds_volatile(spec: TargetSpec) -> str:
    varying = [kind.volatile or kind.derived for kind in spec.files.values()]
    return "no kind of file is compared, since each is `volatile` or `derived`" if _all_of(varying) else ""


def no_kind_edited(spec: TargetSpec) -> str:
    spared = [kind.private or kind.derived for kind in spec.files.values()]
    return "no mutated file is judged, since every kind is `private` or `derived`" if _all_of(spared) else ""


def _all_of(answers: list[bool]) -> bool:
    return bool(answers) and all(answers)
