"""Taking the readings that a target's sources name, in one world."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from posixpath import dirname
from typing import Any, NamedTuple

import attrs

from loopwalk.documents.slots import fill, slots_in
from loopwalk.execute.classify import Roots
from loopwalk.execute.executor import Executor, Outcome, has_folder
from loopwalk.formats.data import read_data
from loopwalk.model.comparisons import show
from loopwalk.model.filters import ABSENT
from loopwalk.model.invocation import Argv, Invocation
from loopwalk.model.selectors import refine, select
from loopwalk.model.sources import Claim, Source
from loopwalk.model.trace import Observation, Reading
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
        return Response({} if text is None else _FileRoots(name, text), slots, attrs.evolve(place, file=name))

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
        cwd = self.like.cwd if has_folder(self.world, self.like.cwd) else None  # the step may have removed it
        return Invocation(with_flags(call.argv, self.carried), self.like.env, call.stdin, cwd)

    def call(self, call: Invocation, label: str) -> Outcome:
        return self.run(call, label) if self.run else self.executor.call(self.world, call)

    def claim(self, claim: Claim, slots: Slots, kind: str, label: str) -> Observation | None:
        """What is found where a claim about the step's own call points. None where it does not apply."""
        if self.own is None or not self.own.result.ok or self.own.result.effect == "dry-run":
            return None
        roots = self.own.roots
        if (claim.given or claim.answer) and self.executor.grammar.match(self.own.result.invocation).reshaped:
            return None
        if claim.given and not select(claim.given, roots, slots):
            return None
        expected = select(claim.answer, roots, slots) if claim.answer else claim.value
        if isinstance(expected, str) and not claim.answer:
            if not set(slots_in(expected)) <= slots.keys():
                return None
            expected = fill(expected, slots, re.escape if claim.test == "matches" else str)
        expected = (
            True if claim.test == "absent" else refine(claim.normalize, refine(claim.convert, expected))
        )
        if expected is ABSENT or not self.holds(claim.guards, slots, label):
            return None
        if (answer := self.answer(claim, slots, label)) is None:
            return None
        seen = answer.reading(refine(claim.normalize, answer.select(claim.select)))
        name = f"{claim.label} {claim.select}".removesuffix(" $")
        return Observation(kind, name, (seen,), test=claim.test, expected=expected)

    def _is_own(self, command: str | None, slots: Slots) -> bool:
        if self.own is None:
            return False
        match = self.executor.grammar.match(self.own.result.invocation)
        same_call = command == match.name and all(
            slots.get(slot) == value for slot, value in match.args.items()
        )
        return match.declared and not match.reshaped and (command is None or same_call)


class _FileRoots(dict[str, Any]):
    """Parses the file only if a selector asks for its data."""

    def __init__(self, name: str, text: str) -> None:
        super().__init__(text=text.removeprefix("\ufeff").replace("\r\n", "\n"))
        self._name = name

    def get(self, key: str, default: Any = None, /) -> Any:
        if key == "$" and key not in self:
            self[key] = ABSENT
            with suppress(ValueError):
                self[key] = read_data(self._name, self["text"].encode())
        return super().get(key, default)
