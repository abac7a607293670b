"""Where a target says that a value is found, and what it claims about one."""

from typing import Any, ClassVar, Literal

import attrs

from loopwalk.documents.convert import SPARSE, described
from loopwalk.documents.slots import slots_in


@attrs.frozen
class Guessable:
    guessed: dict[str, str] = attrs.field(
        factory=dict,
        kw_only=True,
        hash=False,
        metadata={**SPARSE, "doc": "Keys of this table that are not confirmed, each with why."},
    )


@attrs.frozen
class Scoped(Guessable):
    releases: str | None = described(
        "Leave this declaration out on releases outside this range.", syntax="releases"
    )
    reason: str = described("Why it is so, for readers.", "")


@attrs.frozen
class Source(Scoped):
    """Where a value is found. With no `read`, `file` or `fact`, it is in the answer at hand."""

    needs_origin: ClassVar[bool] = False  # one of those three must be given

    read: str | None = described(
        "A declared command. A write counts only when it is the step itself.", syntax="command"
    )
    with_: dict[str, str] = described("Values for its slots. By default they are the step's own.", dict)
    file: str | None = described(
        "A glob; the first match is read. `$` is its data and `text` its text.", syntax="glob"
    )
    fact: str | None = described("A fact that was read from the engine.", syntax="fact")
    select: str = described("A selector.", "$", syntax="selector")
    when: str | None = described(
        "A selector on the same answer; the source counts only while it is true.", syntax="selector"
    )

    @property
    def label(self) -> str:
        return self.read or self.file or self.fact or "its answer"

    @property
    def slots(self) -> set[str]:
        """Those that it needs values for."""
        own = {slot for text in (self.select, self.file, self.when) for slot in slots_in(text or "")}
        return own - self.with_.keys() | {slot for text in self.with_.values() for slot in slots_in(text)}


@attrs.frozen
class Claim(Source):
    """What must be found after a successful write."""

    value: Any = described("What to expect. Slots such as {text} are filled in.")
    answer: str | None = described(
        "In place of `value`: a selector on the write's own answer.", syntax="selector"
    )
    test: Literal["equals", "contains", "includes", "lacks", "matches", "absent"] = described(
        "How to compare.", "equals"
    )
    normalize: str = described("Filters for both sides, such as `trim`.", "", syntax="filters")
    convert: str = described("Filters for the expected value alone, such as `json`.", "", syntax="filters")
    given: str | None = described(
        "A selector on the write's answer; the claim holds only while it is true.", syntax="selector"
    )
    guards: tuple[Source, ...] = described("Each must be true after the write.", ())
    content: str | None = described("In place of `value`: a file, whose text before the write is expected.")
