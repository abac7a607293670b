"""Taking the readings that a target's sources name, in one world."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from posixpath import dirname, join
from typing import Any, NamedTuple

import attrs

from loopwalk.documents.slots import fill, slots_in
from loopwalk.errors import HarnessError
from loopwalk.execute.classify import Roots
from loopwalk.execute.executor import Executor, Outcome, has_folder
from loopwalk.formats.data import BOM, Format, data_of
from loopwalk.model.comparisons import show
from loopwalk.model.filters import ABSENT
from loopwalk.model.invocation import Argv, Invocation
from loopwalk.model.selectors import refine, select
from loopwalk.model.sources import Claim, Source
from loopwalk.model.trace import Observation, Reading
from loopwalk.state.edits import resolved
from loopwalk.state.world import World
from loopwalk.target.grammar import with_flags

Slots = Mapping[str, str]


class Response(NamedTuple):
    roots: Roots
    slots: Slots
    place: Reading  # where it came from, with no value yet

    def select(self, selector: str) -> Any:
        return select(selector, self.roots, self.slots)

    def reading(self, value: Any) -> Reading:
        return self.place if value is ABSENT else attrs.evolve(self.place, found=True, value=value)


@attrs.define
class Reader:
    executor: Executor
    world: World
    own: Outcome | None = None  # the step's own call, when this is the world after it
    carried: Argv = ()
    like: Invocation = attrs.Factory(lambda: Invocation(()))  # its calls get this environment and folder
    state: str = ""  # the name of the snapshot, for its readings
    run: Callable[[Invocation, str], Outcome] | None = (
        None  # makes and records a call; by default none is kept
    )
    before: World | None = None  # the world that the step's own call started from

    def read(self, source: Source, slots: Slots, probe: str = "") -> Reading | None:
        """None when the source has nothing to say here."""
        answer = self.answer(source, slots, probe)
        return answer.reading(answer.select(source.select)) if answer else None

    def holds(self, guards: Iterable[Source], slots: Slots, probe: str = "") -> bool:
        return all((found := self.read(guard, slots, probe)) and found.value for guard in guards)

    def answer(self, source: Source, slots: Slots, probe: str = "") -> Response | None:
        if not source.slots <= slots.keys():
            return None
        slots = {**slots, **{name: fill(value, slots) for name, value in source.with_.items()}}
        place = Reading(source.label, False, probe=probe, state=self.state)
        if source.fact is not None:
            answer: Response | None = Response(
                {"$": self.executor.engine.facts.get(source.fact, ABSENT)}, slots, place
            )
        elif source.file is not None:
            answer = self._from_file(fill(source.file, slots), slots, place)
        else:
            answer = self._from_call(source.read, slots, place)
        return answer if answer and (source.when is None or answer.select(source.when)) else None

    def _from_file(self, glob: str, slots: Slots, place: Reading) -> Response | None:
        """Of several files, the one that the step changed is meant, or else one beside what it changed."""
        names = self.world.find(glob)
        if len(names) > 1 and self.own and self.own.result.effect == "write":
            changed = [change.path for change in self.own.result.changes]
            beside = [name for name in names if dirname(name) in map(dirname, changed)]
            if not (names := [name for name in names if name in changed] or beside):
                return None
        name = names[0] if names else glob
        # In another folder the engine may keep other files, in a way that no glob tells.
        if self.like.cwd and not (
            self.own and any(change.path == name for change in self.own.result.changes)
        ):
            return None
        text = self.world.text(name)
        roots = {} if text is None else _FileRoots(self.executor.layout.format_of(name), text)
        return Response(roots, slots, attrs.evolve(place, file=name))

    def _from_call(self, command: str | None, slots: Slots, place: Reading) -> Response | None:
        outcome = self.own if self._is_own(command, slots) else None
        if outcome is None:
            if command is None or self.executor.spec.command_of(command).effect not in ("read", "tidy"):
                return None
            if (call := self.invocation(command, slots)) is None:
                return None
            outcome = self.call(call, place.probe)
        result = outcome.result
        # A call that broke down is reported as that. It is no evidence about any relation.
        if result.broke_down or result.malformed:
            return None
        said = show(result.error or result.stderr.strip() or result.value)
        refusal = "" if result.answered else f"exit {result.exit_code}: {said}"
        place = attrs.evolve(place, argv=result.argv, refused=not result.answered, refusal=refusal)
        return Response(outcome.roots if result.answered else {}, slots, place)

    def invocation(self, command: str, slots: Slots) -> Invocation | None:
        if (call := self.executor.grammar.invocation(command, slots)) is None:
            return None
        folders = filter(None, (self.like.cwd, call.cwd))  # the step may have removed one
        cwd = next((folder for folder in folders if has_folder(self.world, folder)), None)
        return Invocation(with_flags(call.argv, self.carried), self.like.env, call.stdin, cwd)

    def call(self, call: Invocation, label: str) -> Outcome:
        return self.run(call, label) if self.run else self.executor.call(self.world, call)

    def claim(self, claim: Claim, slots: Slots, kind: str, label: str) -> Observation | None:
        """What is found where a claim about the step's own call points. None where it does not apply."""
        if self.own is None or not self.own.result.ok or self.own.result.effect == "dry-run":
            return None
        if not self.executor.spec.claims_apply(self.own.result.command, self.own.result.args):
            return None
        roots = self.own.roots
        if (claim.given or claim.answer) and self.executor.grammar.match(self.own.result.invocation).reshaped:
            return None
        if claim.given and not select(claim.given, roots, slots):
            return None
        if (expected := self._expected(claim, roots, slots)) is ABSENT:
            return None
        if not self.holds(claim.guards, slots, label):
            return None
        if (answer := self.answer(claim, slots, label)) is None:
            return None
        found = answer.select(claim.select)
        if claim.content is not None and isinstance(found, str):
            found = _plain(found)
        seen = answer.reading(refine(claim.normalize, found))
        name = f"{claim.label} {claim.select}".removesuffix(" $")
        return Observation(kind, name, (seen,), test=claim.test, expected=expected)

    def _expected(self, claim: Claim, roots: Roots, slots: Slots) -> Any:
        """ABSENT if there is nothing to look for."""
        if claim.answer:
            given = select(claim.answer, roots, slots)
        elif claim.content is not None:
            given = self._text_before(_filled(claim.content, slots))
        elif (given := _filled(claim.value, slots, re.escape if claim.test == "matches" else str)) is ABSENT:
            return ABSENT
        if claim.test == "absent":
            return True
        if claim.content is not None and given is ABSENT:
            return ABSENT
        expected = refine(claim.normalize, refine(claim.convert, given))
        # Every list includes an empty one, so that would be no check.
        return (
            ABSENT if claim.test == "includes" and not (expected and isinstance(expected, list)) else expected
        )

    def _text_before(self, path: Any) -> Any:
        if path is ABSENT or self.before is None:
            return ABSENT
        try:
            name = resolved(self.before, path if path.startswith("~/") else join(self.like.cwd or "", path))
        except HarnessError:
            return ABSENT
        if (text := self.before.text(name)) is None:
            return ABSENT
        text = _plain(text)
        # A canary is a remark, which no read has to show.
        return ABSENT if any(canary.text in text for canary in self.before.canaries) else text

    def _is_own(self, command: str | None, slots: Slots) -> bool:
        if self.own is None:
            return False
        match = self.executor.grammar.match(self.own.result.invocation)
        same_call = command == match.name and all(
            slots.get(slot) == value for slot, value in match.args.items()
        )
        return match.declared and not match.reshaped and (command is None or same_call)


def _filled(value: Any, slots: Slots, escape: Callable[[str], str] = str) -> Any:
    """A text, or each text in a list. ABSENT if a slot has no value."""
    if isinstance(value, list):
        items = [_filled(item, slots, escape) for item in value]
        return ABSENT if ABSENT in items else items
    if not isinstance(value, str):
        return value
    return fill(value, slots, escape) if set(slots_in(value)) <= slots.keys() else ABSENT


def _plain(text: str) -> str:
    return text.removeprefix(BOM).replace("\r\n", "\n")


class _FileRoots(dict[str, Any]):
    """Parses the file only if a selector asks for its data."""

    def __init__(self, format: Format, text: str) -> None:
        super().__init__(text=_plain(text))
        self._format = format

    def get(self, key: str, default: Any = None, /) -> Any:
        if key == "$" and key not in self:
            self[key] = ABSENT
            with suppress(ValueError):
                self[key] = data_of(self._format, self["text"])
        return super().get(key, default)
