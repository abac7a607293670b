"""Finding a tracer in answers and files."""

import re
from collections.abc import Iterable

from loopwalk.init.recorded_call import RecordedCall
from loopwalk.state.world import Entry


def whole(text: str) -> re.Pattern[str]:
    """Finds `text` where it is not part of a longer word."""
    return re.compile(rf"(?<![^\W_]){re.escape(text)}(?![^\W_])")


def in_files(call: RecordedCall, text: str, names: Iterable[str]) -> bool:
    """Whether one of these files holds the text after the call, in its name or content and in any case."""
    return any(count_in(name, call.after.entries.get(name), text) for name in names)


def count_in(name: str, entry: Entry | None, text: str) -> int:
    if entry is None:
        return 0
    return name.lower().count(text.lower()) + entry.content.lower().count(text.encode().lower())
