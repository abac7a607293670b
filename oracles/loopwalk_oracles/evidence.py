"""Witnesses and verdicts that several oracles make in the same way."""

import re
from collections.abc import Iterable, Iterator

from loopwalk import ABSENT, FileChange, Reading, RunResult, Unknown, as_text, differences
from loopwalk.properties import witness

_MOST_FILES, _MOST_DIFFERENCES = 4, 6
_NO_TERMINAL = re.compile(
    r"(?i)not (?:to |from )?a (?:terminal|tty)|inappropriate ioctl|/dev/tty|EOF when reading a line"
)


def lacks_a_terminal(call: RunResult) -> bool:
    """It failed as it turned to a person. No call gets a terminal, so a user might never see this."""
    return not call.ok and bool(_NO_TERMINAL.search(call.stderr))


def undecided(effects: Iterable[FileChange]) -> Unknown | None:
    """If there are effects, but none that is known to be more than layout or bookkeeping."""
    reasons = [change.unknown for change in effects]
    return Unknown(reasons[0]) if reasons and all(reasons) else None


def files_change(call: RunResult, changes: Iterable[FileChange]) -> list[witness.Witness]:
    ranked = sorted(changes, key=lambda change: (not change.effective, not change.diff))
    return [witness.changes(call, change) for change in ranked[:_MOST_FILES]]


def readings_stay(call: RunResult, readings: Iterable[Reading]) -> list[witness.Witness]:
    return [witness.every([witness.exits(call), *map(witness.reads_as_now, readings)])]


def answers_differ(plain: RunResult, other: RunResult, where: str) -> Iterator[witness.Witness]:
    if plain.exit_code != other.exit_code:
        yield witness.exits(plain) & ~witness.exits(other, witness.status_of(plain))
    found = [difference for difference in differences(plain.value, other.value) if difference.where == where]
    for path, old, new in found[:_MOST_DIFFERENCES]:
        for value, has, lacks in ((old, plain, other), (new, other, plain)):
            if (
                value is not ABSENT
                and path
                and isinstance(key := path[-1], str)
                and len(as_text(value)) < 400
            ):
                yield witness.has_field(has, key, value) & ~witness.has_field(lacks, key, value)
