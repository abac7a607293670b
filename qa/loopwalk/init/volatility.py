"""Masks for what differs between two runs of one call, and for what the clock will change."""

import difflib
import re
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from loopwalk.init.draft import TargetDraft
from loopwalk.init.names import unused
from loopwalk.init.random_ids import id_patterns
from loopwalk.init.recorded_call import RecordedCall, plain_text
from loopwalk.init.selectors import TOKEN, escape_regex, json_path
from loopwalk.init.study import Study
from loopwalk.model.comparisons import differences
from loopwalk.model.filters import as_text


class _Known(NamedTuple):
    name: str
    pattern: str
    now: str = ""  # a strftime format: text with the current time will vary, even if two runs agreed


_ALWAYS = "always"  # whether two runs agree on it depends on the machine's load
_KNOWN = (
    _Known("uuid", r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"),
    _Known(
        "timestamp", r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[+-]\d\d:?\d\d)?", "%Y-%m-%d"
    ),
    _Known("compact-timestamp", r"(?<![0-9a-z])\d{8}[T_-]?\d{6}Z?(?![0-9a-z])", "%Y%m%d"),
    _Known("date", r"(?<!\d)\d{4}[-/]\d\d[-/]\d\d(?!\d)", "%Y-%m-%d"),
    _Known("clock", r"\b\d\d:\d\d(?::\d\d(?:\.\d+)?)?\b", "%H:%M"),
    _Known("unix-time", r"(?<![0-9A-Za-z.])[12]\d{9}(?:\d{3}){0,3}(?:\.\d+)?\b", "unix"),
    _Known("age", r"\b(?:just now|(?:(?:an?|a few|\d+) )?(?:second|minute|hour)s? ago)\b", _ALWAYS),
    _Known("duration", r"\b\d+(?:\.\d+)? ?(?:[nuµm]?s|sec(?:ond)?s?)\b", _ALWAYS),
)
_MOST_MASKS = 16
_MOST_SAMPLED = 4
_SAMPLES = 14
_MOST_LINES = 2000
Pair = tuple[RecordedCall, RecordedCall]


def id_form(draft: TargetDraft, token: str) -> str | None:
    """The pattern of the mask for random ids that covers this token."""
    tables = (("masks", name) for name in draft.names("masks"))
    patterns = (draft.get(table, "pattern") for table in tables if draft.get(table, "rename"))
    return next((pattern for pattern in patterns if re.fullmatch(pattern, token)), None)


def declare_masks(study: Study, equal: Sequence[Pair], walked: Sequence[Pair]) -> None:
    """`equal` pairs began on the same files, and `walked` pairs are from two walks."""
    pairs = [*equal, *walked]
    _known_patterns(study, pairs)
    sampled = 0
    for call, rerun in equal:
        if sampled < _MOST_SAMPLED and _tokens(study, call) != _tokens(study, rerun):
            _random_ids(study, call, rerun)
            sampled += 1
    for call, rerun in equal:
        _fields(study, call, rerun)
    for call, rerun in pairs:
        _labelled_words(study, call, rerun)


def _text(study: Study, call: RecordedCall) -> str:
    files = (
        f"{name}\n{plain_text(new) or ''}"
        for name, _, new in call.changes
        if new and study.layout.watched(name)
    )
    return "\n".join([call.said, *files])


def _tokens(study: Study, call: RecordedCall) -> set[str]:
    return set(TOKEN.findall(study.layout.masker.text(_text(study, call))))


def _known_patterns(study: Study, pairs: Sequence[Pair]) -> None:
    texts = [(_text(study, call), _text(study, rerun)) for call, rerun in pairs]
    typed = " ".join(word for call, _ in pairs for word in call.argv)
    for known in _KNOWN:
        found = [(re.findall(known.pattern, text), re.findall(known.pattern, rerun)) for text, rerun in texts]
        present = [match for first, _ in found for match in first if match not in typed]
        differs = any(sorted(first) != sorted(second) for first, second in found)
        if any(_is_now(known.now, match) for match in present) or (differs and known.now != "unix"):
            table = ("masks", known.name)
            study.draft.seen(table, "pattern", known.pattern, "It varies from run to run.")
            if known.name == "uuid":
                study.draft.seen(table, "rename", True)
            texts = [(re.sub(known.pattern, "", one), re.sub(known.pattern, "", two)) for one, two in texts]
    study.refresh_layout()


def _is_now(form: str, text: str) -> bool:
    if form == "unix":
        return abs(int(text[:10]) - time.time()) < 3600
    moments = (datetime.fromtimestamp(time.time() - back, UTC) for back in range(0, 1800, 60))
    starts = (moment.strftime(form) for moment in moments) if form else ()
    return form == _ALWAYS or any(text.replace("/", "-").startswith(start) for start in starts)


def _random_ids(study: Study, call: RecordedCall, rerun: RecordedCall) -> None:
    more = study.lab.each(
        lambda number: study.lab.run(call.before, call.step, f"sample {number}"), range(_SAMPLES)
    )
    for pattern in id_patterns([_tokens(study, run) for run in (call, rerun, *filter(None, more))]):
        _add(study, "id", pattern, "Ids of this form are new on every run.", rename=True)


def _add(study: Study, name: str, pattern: str, note: str, *, rename: bool = False) -> bool:
    draft, known = study.draft, study.draft.names("masks")
    if len(known) >= _MOST_MASKS or any(draft.get(("masks", mask), "pattern") == pattern for mask in known):
        return False
    table = ("masks", unused(name, known, "-"))
    draft.seen(table, "pattern", pattern, note)
    if rename:
        draft.seen(table, "rename", True)
    study.refresh_layout()
    return True


def _fields(study: Study, call: RecordedCall, rerun: RecordedCall) -> None:
    """Values of a JSON answer that vary, and lists that come in any order."""
    for path in list(_reordered(*map(study.layout.masker.value, (call.data, rerun.data)))):
        _mask_field(study, path, unordered=True)
    for found in list(differences(*map(study.layout.masker.value, (call.data, rerun.data)))):
        if any(isinstance(part, str) for part in found.path):
            _mask_field(study, found.path, unordered=False)


def _mask_field(study: Study, path: tuple[str | int, ...], *, unordered: bool) -> None:
    draft = study.draft
    select, known = json_path(path, general=True), draft.names("masks")
    if any(draft.get(("masks", name), "select") == select for name in known):
        return
    key = path[-1] if path and isinstance(path[-1], str) else "list"
    table = ("masks", unused(f"{key}-order" if unordered else key, known, "-"))
    draft.seen(table, "select", select, "It differed between two runs. If it must not, delete this.")
    if unordered:
        draft.seen(table, "unordered", True)
    study.refresh_layout()


def _reordered(
    first: object, second: object, path: tuple[str | int, ...] = ()
) -> Iterator[tuple[str | int, ...]]:
    if isinstance(first, dict) and isinstance(second, dict):
        for key in sorted(first.keys() & second.keys()):
            yield from _reordered(first[key], second[key], (*path, key))
    elif isinstance(first, list) and isinstance(second, list) and first != second:
        if sorted(map(as_text, first)) == sorted(map(as_text, second)):
            yield path
            return
        for index, pair in enumerate(zip(first, second, strict=False)):
            yield from _reordered(*pair, (*path, index))


def _labelled_words(study: Study, call: RecordedCall, rerun: RecordedCall) -> None:
    """A word that varies and has no form of its own is masked by the label before it."""
    while label := next(_labels(_lines(study, call), _lines(study, rerun)), None):
        pattern = rf"(?<={escape_regex(label[0])})[\w.+/=-]+"
        if not _add(study, label[1].lower(), pattern, "The word in this place differed between two runs."):
            return


def _lines(study: Study, call: RecordedCall) -> list[str]:
    layout = study.layout
    lines = layout.masker.text(call.stdout).split("\n") if call.data is None else []
    changed = [(layout.masker.text(name), name, new) for name, _, new in call.changes if layout.watched(name)]
    for masked, name, new in sorted(changed, key=lambda change: change[0]):
        lines += [masked, *(line.text for line in layout.substance(name, new) if plain_text(new))]
    return lines[:_MOST_LINES]


def _labels(first: list[str], second: list[str]) -> Iterator[re.Match[str]]:
    everywhere = set(TOKEN.findall("\n".join(second)))
    for how, start, end, other_start, other_end in difflib.SequenceMatcher(None, first, second).get_opcodes():
        lines = zip(first[start:end], second[other_start:other_end], strict=False) if how == "replace" else ()
        for line, rerun_line in lines:
            ours, theirs = list(TOKEN.finditer(line)), TOKEN.findall(rerun_line)
            for word, twin in zip(ours, theirs, strict=False) if len(ours) == len(theirs) else ():
                label = re.search(r"\b([A-Za-z]{2,})\W{1,4}$", line[: word.start()])
                if word[0] != twin and word[0] not in everywhere and label and label[1] in everywhere:
                    yield label
