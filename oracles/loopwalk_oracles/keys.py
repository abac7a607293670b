"""The keys of target.toml that objections rest on."""

from collections.abc import Iterable, Iterator
from typing import Any

from loopwalk import FileChange, Kind, Observation, RunResult
from loopwalk.properties import TargetSpec, declared_kind, in_project

Keys = tuple[str, ...]

MASKS: Keys = ("masks",)


def of_command(name: str, *keys: str) -> Iterator[Keys]:
    return (("commands", name, key) for key in keys)


def of_outcome(result: RunResult) -> Iterator[Keys]:
    """Those that decide whether the call succeeded, said "no" or refused."""
    if result.kind is not Kind.SOFT_ERROR:
        yield "commands", result.command, "exits", "success"
    if result.kind is Kind.SOFT_ERROR or result.ok:
        yield "errors", "soft"
    if result.kind is Kind.NEGATIVE:
        yield "commands", result.command, "negative"
        yield "commands", result.command, "exits", "negative"


def of_ending(result: RunResult) -> tuple[Keys, ...]:
    """Those that make it wrong to end so. Death by a signal, and output without end, need none."""
    if result.kind is Kind.TIMEOUT:
        return (("timeout",),)
    if result.kind is Kind.UNEXPECTED_EXIT:
        codes = () if result.exit_code < 0 or result.malformed else ("success", "error")
        return tuple(("commands", result.command, "exits", key) for key in codes)
    return (("errors", "envelope"), ("commands", result.command, "exits", "success")) if result.ok else ()


def of_answer(command: str) -> Iterator[Keys]:
    """Those that decide what is compared of an answer."""
    yield from of_command(command, "output", "fields")
    yield MASKS


def of_kinds(spec: TargetSpec, paths: Iterable[str], *keys: str) -> Iterator[Keys]:
    for kind in dict.fromkeys(declared_kind(spec, path) for path in paths):
        yield from (("files", kind, key) for key in ("glob", *keys) if kind)


def of_changes(spec: TargetSpec, changes: Iterable[FileChange]) -> Iterator[Keys]:
    """Those that decide whether these changes mean anything."""
    paths = [change.path for change in changes]
    yield from of_kinds(spec, paths, "format", "bookkeeping", "derived", "volatile")
    kindless = [path for path in paths if declared_kind(spec, path) is None]
    # One file that is surely state is enough.
    if kindless and kindless == paths:
        yield "state", "ignore"
        if not any(map(in_project, paths)):
            yield "state", "roots"


def of_values(spec: TargetSpec, result: RunResult) -> Iterator[Keys]:
    """Those that say that the engine must take the call's values as they are. An example needs none."""
    for slot, value in result.args.items():
        if value not in spec.type_of(result.command, slot).examples:
            yield from (("types", spec.type_name(result.command, slot), key) for key in ("kind", "pattern"))
            yield "commands", result.command, "slots"


def of_claim(spec: TargetSpec, result: RunResult, key: str, observed: Observation) -> tuple[Keys, ...]:
    """`key` is the command's list of claims. A reading's label ends with the claim's position in it."""
    [reading], claims = observed.readings, ("commands", result.command, key)
    position, declared = reading.probe.rpartition("/")[2], getattr(spec.command_of(result.command), key)
    claim = declared[int(position)] if position.isdecimal() and int(position) < len(declared) else None
    return (
        claims,
        (*claims, position),
        *of_command(result.command, *["mints"] * bool(claim and _uses_minted(claim))),
        *(of_command(claim.read, "output", "fields") if claim and claim.read else ()),
        *of_kinds(spec, filter(None, [reading.file]), "format"),
        *of_outcome(result),
        *of_values(spec, result),
    )


def _uses_minted(claim: Any) -> bool:
    return "minted" in claim.slots or "{minted}" in str(claim.value)
