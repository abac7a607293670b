"""Keeping a target honest when the budget ended before init had seen all that it wanted to."""

from collections.abc import Iterator, Sequence

from loopwalk.init.command_patterns import CommandPattern
from loopwalk.init.draft import Table, TargetDraft
from loopwalk.init.observations import LATER, READ, REPEAT, SECOND, Observations
from loopwalk.text import some

_WHY = "it fits what init saw, but the budget ended before it was confirmed."


def withdraw_unconfirmed(
    observed: Observations, commands: Sequence[CommandPattern], draft: TargetDraft
) -> None:
    """A guess that lacks some of its evidence becomes a suggestion. What was left out is noted."""
    for table, key in list(_unconfirmed(observed, commands, draft)):
        draft.withdraw(table, key, _WHY)
    for kind, calls in observed.left.items():
        names = [f"`{command.name}`" for command in commands if set(command.calls) & set(calls)]
        draft.untried.append(f"{kind}, for {some(names)}" if names else kind)
    if {LATER, SECOND} & observed.left.keys():
        draft.remarks.append("A mask may be missing, so `run` may report a time or an id that varies.")


def _unconfirmed(
    observed: Observations, commands: Sequence[CommandPattern], draft: TargetDraft
) -> Iterator[tuple[Table, str]]:
    for command in commands:
        worlds = (world for call in command.successes for world in (call.before, call.after))
        if not all(map(observed.was_read, worlds)):
            yield from ((command.table, key) for key in ("reads_back", "ensures"))
        if READ in observed.left and len(command.slots) == 1:  # a listing might have shown that it removes
            yield command.table, "repeatable"
        if set(command.calls) & set(observed.left.get(REPEAT, ())):
            yield from ((command.table, key) for key in ("repeatable", "changed", "mints", "ensures"))
            if draft.get(command.table, "mints"):  # these may name the new id
                yield command.table, "reads_back"
    if READ in observed.left:
        for group, key in (("quantities", "sources"), ("routes", "read")):
            yield from (((group, name), key) for name in draft.names(group))
