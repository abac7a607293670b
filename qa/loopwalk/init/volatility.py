"""Masks for what differed between two runs of one call, and for what the clock will change."""

import difflib
import re
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from loopwalk.compare.layout import Layout
from loopwalk.compare.states import diff_states
from loopwalk.init import words
from loopwalk.init.draft import TargetDraft
from loopwalk.init.ids import TOKEN, UUID, escape_regex, json_path
from loopwalk.init.observations import Observations
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.state_files import file_table, glob_for
from loopwalk.model.comparisons import differences, leaves
from loopwalk.model.filters import as_text
from loopwalk.model.globs import matches
from loopwalk.mutations.base import CANARY


class _Known(NamedTuple):
    name: str
    pattern: str
    now: str = ""  # a strftime format: text with the current time will vary, even if two runs agreed


_KNOWN = (
    _Known("uuid", UUID),
    _Known(
        "timestamp", r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[+-]\d\d:?\d\d)?", "%Y-%m-%d"
    ),
    _Known("compact-timestamp", r"(?<!\d)\d{8}[T_-]?\d{6}Z?(?!\d)", "%Y%m%d"),
    _Known("date", r"(?<!\d)\d{4}[-/]\d\d[-/]\d\d(?!\d)", "%Y-%m-%d"),
    _Known("clock", r"\b\d\d:\d\d(?::\d\d(?:\.\d+)?)?\b", "%H:%M"),
    _Known("unix-time", r"(?<![0-9A-Za-z.])[12]\d{9}(?:\d{3}){0,3}(?:\.\d+)?\b", "unix"),
    _Known("duration", r"\b\d+(?:\.\d+)? ?(?:[nuµm]?s|sec(?:ond)?s?|min(?:ute)?s?)\b"),
)
_MOST_DERIVED = 12
_MOST_LINES = 2000
Pair = tuple[RecordedCall, RecordedCall]


def declare_masks(observed: Observations, draft: TargetDraft) -> set[RecordedCall]:
    """Returns the calls whose prose still varies under the masks."""
    equal = list(observed.later.items())
    pairs = [*equal, *observed.second.items()]
    _known_patterns(observed, pairs, draft)
    _random_ids(observed, draft)
    for call, rerun in equal:
        _fields(call, rerun, draft)
    for call, rerun in pairs:
        _tokens(call, rerun, draft)
    for call, rerun in equal:
        _volatile_files(observed, call, rerun, draft)
    mask = draft.layout().masker.value
    return {call for call, rerun in equal if call.data is None and mask(call.stdout) != mask(rerun.stdout)}


def _texts(call: RecordedCall, layout: Layout) -> str:
    files = (f"{name}\n{new.text or ''}" for name, _, new in call.changes if new and layout.watched(name))
    return "\n".join([call.said, *files])


def _known_patterns(observed: Observations, pairs: Sequence[Pair], draft: TargetDraft) -> None:
    layout = draft.layout()
    texts = [(_texts(call, layout), _texts(rerun, layout)) for call, rerun in pairs]
    typed = " ".join(word for call in observed.calls for word in call.argv)
    for known in _KNOWN:
        found = [(re.findall(known.pattern, text), re.findall(known.pattern, rerun)) for text, rerun in texts]
        table = ("masks", known.name)
        present = [match for first, _ in found for match in first if match not in typed]
        if any(sorted(first) != sorted(second) for first, second in found):
            draft.seen(table, "pattern", known.pattern, "It differed between two runs.")
        elif any(_is_now(known.now, match) for match in present):
            draft.guess(table, "pattern", known.pattern, "it held the present moment, so it will vary.")
        else:
            continue
        if known.name == "uuid":
            draft.seen(table, "rename", True)
        texts = [(re.sub(known.pattern, "", text), re.sub(known.pattern, "", rerun)) for text, rerun in texts]


def _is_now(form: str, text: str) -> bool:
    if form == "unix":
        return abs(int(text[:10]) - time.time()) < 3600
    moments = (datetime.fromtimestamp(time.time() - back, UTC) for back in range(0, 1800, 60))
    return bool(form) and any(text.replace("/", "-").startswith(moment.strftime(form)) for moment in moments)


def _random_ids(observed: Observations, draft: TargetDraft) -> None:
    for call, value in observed.captures.minted.items():
        rerun_tokens = TOKEN.findall(observed.later[call].said + observed.later[call].stderr)
        if value not in rerun_tokens and draft.layout().masker.text(value) == value:
            twins = [token for token in rerun_tokens if len(token) == len(value) and token not in call.said]
            _add(draft, "id", _random_pattern([value, *twins]), rename=True)


def _random_pattern(samples: Sequence[str]) -> str:
    start = found[0] if (found := re.match(r"[A-Za-z]+[-_]", samples[0])) else ""
    start = start if all(sample.startswith(start) for sample in samples) else ""
    body = "".join(sample.removeprefix(start) for sample in samples)
    letters = next(
        (alphabet for alphabet in ("0-9a-f", "0-9a-z") if re.fullmatch(f"[{alphabet}]+", body)), r"\w-"
    )
    return rf"\b{start}[{letters}]{{{len(samples[0]) - len(start)}}}\b"


def _add(draft: TargetDraft, name: str, pattern: str, *, rename: bool = False) -> None:
    known = draft.names("masks")
    if len(known) < _MOST_DERIVED and all(draft.get(("masks", mask), "pattern") != pattern for mask in known):
        table = ("masks", words.unused(name, known, "-"))
        draft.guess(table, "pattern", pattern, "text of this shape differed between two runs.")
        if rename:
            draft.seen(table, "rename", True)


def _fields(call: RecordedCall, rerun: RecordedCall, draft: TargetDraft) -> None:
    """Values of a JSON answer that vary, and lists that come in any order."""
    mask = draft.layout().masker.value
    for path in _reordered(mask(call.data), mask(rerun.data)):
        _mask_field(path, draft, unordered=True)
    mask = draft.layout().masker.value
    for found in differences(mask(call.data), mask(rerun.data)):
        if any(isinstance(part, str) for part in found.path):
            _mask_field(found.path, draft, unordered=False)


def _mask_field(path: tuple[str | int, ...], draft: TargetDraft, *, unordered: bool) -> None:
    select, known = json_path(path, general=True), draft.names("masks")
    if any(draft.get(("masks", name), "select") == select for name in known):
        return
    key = path[-1] if path and isinstance(path[-1], str) else "list"
    table = ("masks", words.unused(f"{key}-order" if unordered else key, known, "-"))
    draft.seen(table, "select", select, "It differed between two runs. If it must not, delete this.")
    if unordered:
        draft.seen(table, "unordered", True)


def _reordered(
    first: object, second: object, path: tuple[str | int, ...] = ()
) -> Iterator[tuple[str | int, ...]]:
    if isinstance(first, dict) and isinstance(second, dict):
        for key in first.keys() & second.keys():
            yield from _reordered(first[key], second[key], (*path, key))
    elif isinstance(first, list) and isinstance(second, list) and first != second:
        if sorted(map(as_text, first)) == sorted(map(as_text, second)):
            yield path
            return
        for index, pair in enumerate(zip(first, second, strict=False)):
            yield from _reordered(*pair, (*path, index))


def _tokens(call: RecordedCall, rerun: RecordedCall, draft: TargetDraft) -> None:
    """Single words that vary, in prose, in files and in their names."""
    for _ in range(_MOST_DERIVED):
        layout = draft.layout()
        first, second = _lines(call, layout), _lines(rerun, layout)
        if first == second or not (found := next(_varying_words(first, second), None)):
            return
        count = len(draft.names("masks"))
        _add(draft, found[0], found[1], rename=found[0] == "id")
        if len(draft.names("masks")) == count:
            return


def _lines(call: RecordedCall, layout: Layout) -> list[str]:
    lines = layout.masker.text(call.stdout).split("\n") if call.data is None else []
    changed = [(layout.masker.text(name), name, new) for name, _, new in call.changes if layout.watched(name)]
    for masked, name, new in sorted(changed, key=lambda change: change[0]):
        lines += [masked, *(line.text for line in layout.substance(name, new))]
    return lines[:_MOST_LINES]


def _varying_words(first: list[str], second: list[str]) -> Iterator[tuple[str, str]]:
    everywhere = set(TOKEN.findall("\n".join(second)))
    for how, start, end, other_start, other_end in difflib.SequenceMatcher(None, first, second).get_opcodes():
        lines = zip(first[start:end], second[other_start:other_end], strict=False) if how == "replace" else ()
        for line, rerun_line in lines:
            ours, theirs = list(TOKEN.finditer(line)), TOKEN.findall(rerun_line)
            for word, twin in zip(ours, theirs, strict=False) if len(ours) == len(theirs) else ():
                if word[0] in everywhere or word[0] == twin:
                    continue
                label = re.search(r"([A-Za-z]\w*)\W{1,4}$", line[: word.start()])
                if (
                    len(word[0]) == len(twin) > 5
                    and re.search(r"\d", word[0] + twin)
                    and not twin.isdecimal()
                ):
                    yield "id", _random_pattern([word[0], twin])
                elif label:
                    yield label[1].lower(), rf"(?<={escape_regex(label[0])})[\w.+/=-]+"


def _volatile_files(
    observed: Observations, call: RecordedCall, rerun: RecordedCall, draft: TargetDraft
) -> None:
    layout = draft.layout()
    if not diff_states(layout, call.after, rerun.after).kinds:
        return
    for name, first, second in call.after.differences(rerun.after):
        if first and second and layout.watched(name) and not layout.same_substance(name, first, second):
            globs = {draft.get(("files", kind), "glob") for kind in draft.names("files")}
            glob = next((glob for glob in globs if matches(glob, name)), glob_for(name, observed))
            table = file_table(glob, draft)
            draft.seen(table, "glob", glob)
            draft.seen(
                table, "volatile", True, "Its bytes differed between two runs, in a way that no mask covers."
            )
            if first.text is None:
                draft.seen(table, "skip", ["addition", "whitespace", "encoding", CANARY])


def steady_leaves(call: RecordedCall, layout: Layout) -> dict[tuple[str | int, ...], object]:
    """The values of a JSON answer that no mask touches."""
    masked = dict(leaves(layout.masker.value(call.data)))
    return {path: value for path, value in leaves(call.data) if path and masked.get(path) == value}
