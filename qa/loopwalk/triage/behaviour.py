"""How two releases' results for one call differ, under the masks of both."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import attrs

from loopwalk.compare.answers import RELEASES, answer_differences
from loopwalk.compare.content import Line
from loopwalk.compare.layout import within
from loopwalk.model.comparisons import same, show, type_name
from loopwalk.model.filters import ABSENT
from loopwalk.model.masks import Masker
from loopwalk.model.release_comparison import Aspect
from loopwalk.model.result import FileChange, RunResult
from loopwalk.model.target import TargetSpec
from loopwalk.text import counted, one_line

_SHOWN_LINES, _LONGEST_LINE = 12, 300
_BINARY = re.compile(r"\ufffd|(?:\\x[89a-f][0-9a-f].{0,8}){4}")  # as undecodable bytes are spelt


class Contrast(NamedTuple):
    aspect: Aspect
    where: str
    old: str
    new: str
    path: str = ""  # of a file
    diff: str = ""
    edits: tuple[str, ...] = ()  # for a file: all that only one side did, as in `diff`, but free of layout


@attrs.frozen
class _Edit:
    how: str
    kind: str
    lines: Counter[str]  # each with its sign, as in a diff
    change: FileChange | None = attrs.field(default=None, eq=False)


_UNTOUCHED = _Edit("left alone", "", Counter())


class Contraster:
    def __init__(self, old: TargetSpec, new: TargetSpec) -> None:
        self._masker = Masker(mask for mask in (old.masks | new.masks).values() if not mask.twins_only)
        self._files = old.files | new.files

    def __call__(self, old: RunResult, new: RunResult) -> list[Contrast]:
        """A call that now ends another way differs in everything, so only its ending is told."""
        return list(self._ending(old, new)) or [*self._answers(old, new), *self.files(old, new)]

    def _ending(self, old: RunResult, new: RunResult) -> Iterator[Contrast]:
        if old.exit_code != new.exit_code:
            yield Contrast("exit code", "", str(old.exit_code), str(new.exit_code))
        if old.kind != new.kind:
            yield Contrast("result kind", "", self._gist(old), self._gist(new))

    def _gist(self, result: RunResult) -> str:
        said = result.crash or result.error or (not result.answered and result.stderr.strip()) or result.value
        limit = 60 if result.ok else 800  # a refusal says what the release now wants
        return result.kind.value + ("" if said is None else f": {show(self._masker.value(said), limit)}")

    def _answers(self, old: RunResult, new: RunResult) -> Iterator[Contrast]:
        for part, found in answer_differences(old, new, self._masker, RELEASES):
            if part != "error" or same(old.value, new.value):  # an envelope on stdout is the value too
                where = found.where if part == "value" else part + found.where.removeprefix("$")
                yield _contrast(where, found.old, found.new)

    def files(self, old: RunResult, new: RunResult) -> Iterator[Contrast]:
        """What each call did to a file is compared, not the file, which earlier steps may have parted."""
        before, after = self._edits(old), self._edits(new)
        for path in sorted(before | after):
            was, now = before.get(path, _UNTOUCHED), after.get(path, _UNTOUCHED)
            if was != now:
                edits = _between(was.lines, now.lines)
                written = self._as_written(was.change, now.change)
                told = (one_line(f"{path} is {edit.how}", 300) for edit in (was, now))
                diff = _cut(written if written and len(written) <= 4 * len(edits) else edits)
                diff = "(binary content differs)" if _BINARY.search(diff) else diff
                yield Contrast("file", now.kind or was.kind, next(told), next(told), path, diff, tuple(edits))

    def _as_written(self, old: FileChange | None, new: FileChange | None) -> list[str]:
        """With the lines as they stand in the file. That takes two edits of the same text."""
        if old and new and (old.before and old.before.digest) != (new.before and new.before.digest):
            return []
        diffs = (self._masker.text(change.diff if change else "").split("\n") for change in (old, new))
        return _between(*(Counter(line for line in lines if line[:1] in ("+", "-")) for lines in diffs))

    def _edits(self, result: RunResult) -> dict[str, _Edit]:
        names: dict[str, str] = {}
        return {
            self._masker.text(change.path, names): _Edit(
                change.how, change.file_kind, self._lines(change), change
            )
            for change in result.effects
        }

    def _lines(self, change: FileChange) -> Counter[str]:
        """Each release has applied its own masks and bookkeeping, and the other's may hide more."""
        bookkeeping = self._files[change.file_kind].bookkeeping if change.file_kind in self._files else None
        kept = (edit for edit in change.edits if not (bookkeeping and within(bookkeeping, Line(edit[1:]))))
        return Counter(edit[0] + self._masker.text(edit[1:]) for edit in kept)


def _contrast(where: str, old: Any, new: Any) -> Contrast:
    if old is ABSENT or new is ABSENT:
        return Contrast("key added" if old is ABSENT else "key removed", where, show(old), show(new))
    if type_name(old) != type_name(new):
        was, now = (f"{type_name(value)} {show(value)}" for value in (old, new))
        return Contrast("key retyped", where, was, now)
    if isinstance(old, list):
        return Contrast("value", where, _items(old, new), _items(new, old))
    was, now = _near_the_parting(old, new) if isinstance(old, str) else (show(old), show(new))
    return Contrast("value", where, was, now)


def _items(own: list[Any], other: list[Any]) -> str:
    if len(show(own)) < 80:
        return show(own)
    only = [item for item in own if item not in other]
    return f"a list of {len(own)}" + (f", with {show(only)}" if only else "")


def _near_the_parting(old: str, new: str) -> tuple[str, str]:
    pairs = enumerate(zip(old, new, strict=False))
    parting = next((index for index, (was, now) in pairs if was != now), min(len(old), len(new)))
    if parting < 80:
        return show(old), show(new)
    return show(f"…{old[parting - 40 :]}"), show(f"…{new[parting - 40 :]}")


def _between(old: Counter[str], new: Counter[str]) -> list[str]:
    """From two edits of one file, a diff from what the old release left to what the new one left."""
    undone = [{"+": "-", "-": "+"}.get(line[0], line[0]) + line[1:] for line in (old - new).elements()]
    return sorted([*undone, *(new - old).elements()], key=lambda line: line[0] != "-")


def _cut(lines: list[str]) -> str:
    """Both signs get their share."""
    shown = [
        line
        for is_removal in (True, False)
        for line in [line for line in lines if (line[0] == "-") == is_removal][: _SHOWN_LINES // 2]
    ]
    more = [f"and {counted(len(lines) - len(shown), 'more line')}"] * (len(lines) > len(shown))
    return "\n".join([*(line[:_LONGEST_LINE] for line in shown), *more])
