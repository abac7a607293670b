"""The relations that a target declares once, and that oracles then check everywhere."""

from typing import Any, Literal

import attrs

from loopwalk.documents.convert import described


@attrs.frozen
class Scoped:
    releases: str | None = described("Leave this declaration out on releases outside this range.")
    reason: str = described("Why it is so, for readers.", "")


@attrs.frozen
class Source(Scoped):
    """Where a value is found. With no `read`, `file` or `fact`, it is in the answer at hand."""

    read: str | None = described("A declared command. A write counts only when it is the step itself.")
    with_: dict[str, str] = described("Values for its slots. By default they are the step's own.", dict)
    file: str | None = described("A glob; the first match is read. `$` is its data and `text` its text.")
    fact: str | None = described("A fact that was read from the engine.")
    select: str = described("A selector.", "$")
    when: str | None = described("A selector on the same answer; the source counts only while it is true.")

    @property
    def label(self) -> str:
        return self.read or self.file or self.fact or "its answer"


@attrs.frozen
class Claim(Source):
    """What must be found after a successful write."""

    value: Any = described("What to expect. Slots such as {text} are filled in.")
    answer: str | None = described("In place of `value`: a selector on the write's own answer.")
    test: Literal["equals", "contains", "lacks", "matches", "absent"] = described("How to compare.", "equals")
    normalize: str = described("Filters for both sides, such as `trim`.", "")
    convert: str = described("Filters for the expected value alone, such as `json`.", "")
    given: str | None = described("A selector on the write's answer; the claim holds only while it is true.")
    guards: tuple[Source, ...] = described("Each must be true after the write.", ())


@attrs.frozen
class Reporter(Source):
    each: str | None = described("A selector for a list of entities; `key` and `select` start from each.")
    key: str | None = described("A selector for an entity's id.")


@attrs.frozen
class Quantity(Scoped):
    sources: tuple[Reporter, ...] = described("Two or more. The first is the reference.", ())
    per: str | None = described("A slot's name, when there is one value for each entity.")
    normalize: str = described("Filters for every value, such as `number`.", "")
    guards: tuple[Source, ...] = described("The sources must agree only while each is true.", ())


@attrs.frozen
class Counter(Source):
    scope: tuple[str, ...] = described(
        "Selectors on the same answer. The count restarts when one changes.", ()
    )
    lowered_by: tuple[str, ...] = described("Commands that may lower it.", ())
    lowered_by_files: tuple[str, ...] = described("Globs of files whose creation may lower it.", ())


@attrs.frozen
class Route(Source):
    """Something that the engine tells its user to do next."""

    resolve: str | None = described("A selector on the same answer that turns {value} into a route.")
    pattern: str | None = described("A regex that it must match; group 1 is what gets looked up.")
    allowed: tuple[str, ...] | None = described("The valid routes.")
    among: Source | None = described("Where the valid routes are found.")
    accepted_by: str | None = described("A declared command with one slot that must accept it.")
    normalize: str = described("Filters for the route and for the valid ones.", "")


@attrs.frozen
class ValueRule(Scoped):
    select: str = described("A selector for the values. Null is always allowed.", "$")
    each: str = described("A JSONPath for the objects that `select` and `at_most` start from.", "$")
    commands: tuple[str, ...] = described("By default, all.", ())
    min: float | None = described("The least possible value.")
    max: float | None = described("The greatest possible value.")
    at_most: str | None = described("A selector for a value that it cannot exceed.")
    matches: str | None = described("A regex for the whole value.")


@attrs.frozen
class Statement:
    says: str
    source: str


@attrs.frozen
class Conflict(Scoped):
    statements: tuple[Statement, ...] = described("Two statements that cannot both be kept.", ())
    when: dict[str, Any] = described("Selectors and values, as in `expect`, that mark such a call.", dict)
