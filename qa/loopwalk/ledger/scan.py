"""The one scan. Nothing else decides whether a comment is a record, a near miss or plain."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import attrs

from loopwalk.ledger.body import parse_body
from loopwalk.ledger.comment import Comment
from loopwalk.ledger.record import BUILT_IN_KINDS, KIND, NUMBERED_KINDS, Record
from loopwalk.text import one_line

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_HEADER = re.compile(rf"<!-- (?P<kind>{KIND}):v1(?P<pairs>(?: [\w.-]+=(?:(?!-->)\S)+)+) -->")
_TOKEN = re.compile(
    rf"(?:(?P<marked><!--\W{{0,8}}?[\w.-]+)|(?<![a-z0-9-])(?P<kind>{KIND})):v1(?![0-9a-z])", re.I
)
_DIGEST = ("[0-9a-f]{64}", "64 hexadecimal digits")
_SEAL = re.compile(f"digest=({_DIGEST[0]})")
_UNDECODED = re.compile("[\udc80-\udcff]")
_SHAPES = {
    "id": ("[A-Za-z0-9]+-[A-Za-z0-9]+-[1-9][0-9]{0,17}", "PREFIX-ISSUE-ORDINAL, as in PO-57-3"),
    "prev": _DIGEST,
    "digest": _DIGEST,
}
_REPAIR = (
    "Delete the comment, or change its first line so that it claims no schema. Do not edit it into a record."
)


@attrs.frozen
class Scan:
    records: tuple[Record, ...]  # in the order of their comments
    near_misses: tuple[str, ...]  # a warning for each
    damaged: tuple[tuple[str, str], ...]  # the kind of each record that does not parse, and an error

    @property
    def unparsed(self) -> tuple[str, ...]:
        return tuple(error for _, error in self.damaged)

    def series(self, kind: str) -> list[Record]:
        """One kind's numbered records by ordinal. Of two with the same, the earlier comment is first."""
        numbered = (record for record in self.records if record.kind == kind and record.ordinal)
        return sorted(numbered, key=lambda record: record.ordinal)

    def in_order(self, kind: str | None) -> list[Record]:
        """As they were posted, except that a record that was restored late goes back to its place."""
        wanted = [record for record in self.records if kind in (None, record.kind)]
        queues = {name: iter(self.series(name)) for name in {record.kind for record in wanted}}
        return [next(queues[record.kind]) if record.ordinal else record for record in wanted]

    def latest(self, kind: str) -> Record | None:
        """The highest ordinal. After a collision that is the earlier comment, which is the one to keep."""
        return max(self.series(kind), key=lambda record: record.ordinal, default=None)


def scan(comments: Sequence[Comment], expected_kinds: Iterable[str] = ()) -> Scan:
    records, unparsed, others = [], [], []
    for comment in comments:
        line = comment.text.partition("\n")[0].removesuffix("\r")
        if not (header := _HEADER.fullmatch(line)):
            others.append((comment, line))
            continue
        try:
            records.append(_record(header, comment))
        except ValueError as error:
            kind = header["kind"]
            unparsed.append((kind, f"comment {comment.id} claims {kind}:v1, but {error}. {_REPAIR}"))
    kinds = {*BUILT_IN_KINDS, *expected_kinds, *(record.kind for record in records)}
    digests = {record.attributes.get("digest") for record in records}
    near_misses = [_warning(comment, line, digests) for comment, line in others if _has_token(line, kinds)]
    return Scan(tuple(records), tuple(near_misses), tuple(unparsed))


def _has_token(line: str, kinds: set[str]) -> bool:
    # Outside a <!-- marker only a kind in use counts, or "pushed image app:v1" would be a near miss.
    return any(found["marked"] or found["kind"].lower() in kinds for found in _TOKEN.finditer(line))


def _warning(comment: Comment, line: str, digests: set[str | None]) -> str:
    shown = f"Its first line is: {one_line(line, 80)}"
    # Timestamps can miss an edit. A digest that no record has cannot come from a quoted reply.
    sealed = _SEAL.search(line)
    if comment.touched or (sealed and sealed[1] not in digests):
        return (
            f"comment {comment.id} is an EDITED near miss and is left out: A RECORD MAY HAVE BEEN LOST. "
            f"Check its history, and restore it if it was one. {shown}"
        )
    return (
        f"comment {comment.id} is a near miss and is left out: "
        f"a record starts with exactly <!-- KIND:v1 key=value ... -->. {shown}"
    )


def _record(header: re.Match[str], comment: Comment) -> Record:
    kind, attributes = header["kind"], _attributes(header["pairs"])
    # Whatever loopwalk sealed, it also numbered.
    if "id" not in attributes and (kind in NUMBERED_KINDS or attributes.keys() & {"prev", "digest"}):
        raise ValueError("its attribute id is missing")
    body = _body(comment.text)
    body.setdefault("suite", None)
    return Record(kind, int(attributes.get("id", "0").rpartition("-")[2]), attributes, body, comment)


def _attributes(pairs: str) -> dict[str, str]:
    attributes: dict[str, str] = {}
    for pair in pairs.split():
        key, _, value = pair.partition("=")
        if key in attributes:
            raise ValueError(f"its attribute {one_line(key, 40)} is given twice")
        if key in _SHAPES and not re.fullmatch(_SHAPES[key][0], value):
            raise ValueError(f"its attribute {key}={one_line(value, 40)} is not {_SHAPES[key][1]}")
        attributes[key] = value
    return attributes


def _body(text: str) -> dict[str, Any]:
    blocks = _fence_parser().parse(text)
    fences = [
        block.content for block in blocks if block.type == "fence" and block.info.strip().lower() == "json"
    ]
    if len(fences) != 1:
        raise ValueError(f"its body must be one ```json fence, and it has {len(fences) or 'none'}")
    if _UNDECODED.search(fences[0]):
        raise ValueError("its body is not UTF-8 text")
    try:
        return parse_body(fences[0])
    except ValueError as error:
        raise ValueError(f"its body does not parse: {error}") from None


@cache
def _fence_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("zero").enable("fence").disable("inline")
