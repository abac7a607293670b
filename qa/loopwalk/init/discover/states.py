"""A world that the search may go on from, with the values that are known to mean something in it."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

import attrs

from loopwalk.init.discover import names
from loopwalk.init.discover.surface import Parameter, Subcommand
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.state.world import World

_TIMES = re.compile(r"\d{4}-\d\d-\d\d\S*|\d+:\d\d\S*|\d+\.\d+\w*")
_ID = re.compile(
    r"(?<![\w.-])(?:[0-9a-f]{6,}(?:-[0-9a-f]{4,})*|[A-Za-z]+-\w*\d\w*|\d{1,5}|(?=[a-zA-Z]*\d)\w{8,})(?![\w-])"
)
# A made-up call is never pointed at a host or out of the workspace.
_ELSEWHERE = re.compile(
    r"://|^/(?!@workspace/)|\.\./|^-|^[\w.-]+@[\w.-]+:|^[\w.-]+:\d+$|\b\d+(\.\d+){3}\b|localhost"
)
_MOST_FROM_ANSWER = 12
_LONGEST = 200


class Known(NamedTuple):
    text: str
    name: str  # of the parameter that took it, or of the key that held it
    source: Literal["argument", "id", "answer", "file", "content"]
    position: int | None = None  # among the positional arguments


def is_usable(text: str) -> bool:
    return 0 < len(text) <= _LONGEST and text.isprintable() and not _ELSEWHERE.search(text)


def ids_in(call: RecordedCall) -> list[str]:
    """Words of its answer that look like ids, in the order printed, so that random ones change no order."""
    if not call.runs_tool:
        return []
    found = _ID.findall(_TIMES.sub(" ", call.said[:4000] or call.stderr[:400]))
    return [word for word in dict.fromkeys(found) if word not in call.argv][:3]


@attrs.frozen(eq=False, slots=False)
class State:
    world: World
    path: tuple[RecordedCall, ...] = ()
    known: tuple[Known, ...] = ()  # the latest first
    maker: Subcommand | None = None  # of the last step, if the search found it
    depth: int = 0  # how many found calls are on the path
    gone: frozenset[str] = frozenset()  # values that a call seems to have removed

    def then(
        self, call: RecordedCall, values: Mapping[int, Parameter], of: Subcommand | None = None
    ) -> "State":
        """`values` gives the parameter of each word of the call that is a value."""
        new = (known for known in _known_from(call, values) if is_usable(known.text))
        gone = self.gone
        if of and call.ok and call.changes:
            typed = [call.argv[at] for at, parameter in values.items() if not parameter.flags]
            removed = typed[-2:-1] if names.renames(of) else typed[-1:] if names.undoes(of) else []
            gone = gone.difference(typed).union(removed)
        return attrs.evolve(
            self, world=call.after, path=(*self.path, call), known=(*new, *self.known), gone=gone
        )

    @cached_property
    def ids(self) -> set[str]:
        return {known.text for known in self.known if known.source == "id" or known.name == "id"}

    @cached_property
    def stored(self) -> set[str]:
        """Texts that went in on the way here, and that a read may therefore show."""
        return {
            known.text
            for known in self.known
            if known.source in ("argument", "content") and len(known.text) > 2
        }


def _known_from(call: RecordedCall, values: Mapping[int, Parameter]) -> Iterator[Known]:
    if written := call.step.write or call.step.append:
        yield Known(written.replace("~/", "/@workspace/home/", 1), "file", "file")
        yield from _in_text(call.step.text or "")
    if call.step.mkdir:
        yield Known(call.step.mkdir, "directory", "answer")
    if not call.ok:
        return
    positional = [at for at, parameter in values.items() if not parameter.flags]
    for at, parameter in values.items():
        yield Known(
            call.argv[at], parameter.name, "argument", positional.index(at) if at in positional else None
        )
    if call.data is not None:
        yield from list(dict.fromkeys(_in_data(call.data, "")))[:_MOST_FROM_ANSWER]
    yield from (Known(word, "id", "id") for word in ids_in(call))
    lines = call.stdout.splitlines()
    if call.data is None and all(len(line.split()) == 1 for line in lines):
        name = next((word for at, word in enumerate(call.argv) if at not in values and word[:1] != "-"), "")
        yield from (Known(line.strip(), name, "answer") for line in lines[:3])


def _in_data(data: Any, key: str) -> Iterator[Known]:
    if isinstance(data, dict):
        for name, value in list(data.items())[:_MOST_FROM_ANSWER]:
            yield from _in_data(value, name)
            yield Known(name, "key_field_column", "answer")
    elif isinstance(data, list):
        for value in data[:2]:
            yield from _in_data(value, key)
    elif isinstance(data, str | int) and not isinstance(data, bool) and not _TIMES.match(str(data)):
        yield Known(data if isinstance(data, str) else json.dumps(data), key, "answer")


def _in_text(text: str) -> Iterator[Known]:
    words: Sequence[str] = list(dict.fromkeys(re.findall(r"[A-Za-z][\w.-]+", text)))
    return (Known(word, "", "content") for word in words[:_MOST_FROM_ANSWER])
