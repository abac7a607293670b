"""Write and read pairs: what turned up in an answer after a write, every time that it could be checked."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import attrs

from loopwalk.compare.layout import Layout
from loopwalk.documents.slots import literal
from loopwalk.init import words
from loopwalk.init.answers import written
from loopwalk.init.command_patterns import CommandPattern, Slot
from loopwalk.init.ids import json_path
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.slots import IdType, Types
from loopwalk.init.volatility import steady_leaves
from loopwalk.model.comparisons import leaves, passes
from loopwalk.model.filters import as_text
from loopwalk.model.selectors import refine, select

Claim = dict[str, Any]
_MOST_READERS = 2


class _ReadPair(NamedTuple):
    """The answers of one read before and after one write."""

    write: RecordedCall
    before: RecordedCall
    after: RecordedCall


@attrs.frozen
class Claims:
    types: Types
    layout: Layout
    write: CommandPattern

    def declare(self) -> None:
        draft, table = self.types.draft, self.write.table
        claims = [
            claim
            for slot in self.write.slots
            if slot.role in ("value", "known")
            for claim in self._read_backs(slot)
        ]
        if claims:
            draft.guess(table, "reads_back", claims, "its argument turned up there, so any other should too.")
        if ensures := [*self._listing_claims(), *self._state_claims()]:
            draft.guess(table, "ensures", ensures, "this was so after it succeeded, and not before.")
        if self._is_repeatable():
            draft.guess(table, "repeatable", "at-once", "a second call succeeded and changed nothing more.")

    @property
    def _subject(self) -> tuple[Slot, IdType] | None:
        """The existing thing that the write acts on."""
        return next(
            ((slot, self.types.ids[slot.type]) for slot in self.write.slots if slot.type in self.types.ids),
            None,
        )

    def _values(self, write_call: RecordedCall) -> dict[str, str]:
        values = {slot.name: slot.value(write_call) for slot in self.write.slots}
        minted = self.types.observed.captures.minted.get(write_call)
        if minted and self.types.draft.get(self.write.table, "mints"):
            return {"minted": minted, **values}
        return values

    def _readers(self) -> Iterator[tuple[CommandPattern, Claim, list[_ReadPair]]]:
        """Each read whose slots the write's values can fill, with the `read` and `with` keys of a claim."""
        reads = [command for command in self.types.commands if command.reads]
        for read in sorted(reads, key=lambda read: (not read.in_json, -len(read.slots), read.effect)):
            bindings = (
                self._binding(read, read_call, write_call)
                for read_call in read.calls
                for write_call in self.write.successes
            )
            if (binding := next((found for found in bindings if found is not None), None)) is None:
                continue
            claim: Claim = {"read": read.name}
            if renamed := {name: f"{{{own}}}" for name, own in binding.items() if name != own}:
                claim["with"] = renamed
            if pairs := list(self._pairs(read, binding)):
                yield read, claim, pairs

    def _binding(
        self, read: CommandPattern, read_call: RecordedCall, write_call: RecordedCall
    ) -> dict[str, str] | None:
        """Which value of the write fills each slot of the read."""
        own = {slot.name: slot for slot in self.write.slots}
        binding = {}
        for slot in read.slots:
            kind = self.types.ids.get(slot.type, IdType())
            fitting = [
                name
                for name, value in self._values(write_call).items()
                if kind.plain(value) == kind.plain(slot.value(read_call))
                and (
                    self.types.minted_type(write_call) == slot.type
                    if name == "minted"
                    else slot.type.endswith(own[name].type)
                )
            ]
            # A search need not find an edge-case value, so it cannot serve to read one back.
            if not fitting or words.has(read.verbs, frozenset(("search", "find", "grep"))):
                return None
            binding[slot.name] = fitting[0]
        return binding

    def _pairs(self, read: CommandPattern, binding: dict[str, str]) -> Iterator[_ReadPair]:
        observed = self.types.observed
        for write_call in self.write.successes:
            read_call = next(
                (
                    read_call
                    for read_call in read.calls
                    if self._binding(read, read_call, write_call) == binding
                ),
                None,
            )
            before, after = (
                observed.answer(read_call.argv, world) if read_call else None
                for world in (write_call.before, write_call.after)
            )
            if before and after:
                yield _ReadPair(write_call, before, after)

    def _read_backs(self, slot: Slot) -> list[Claim]:
        kind = self.types.draft.get(("types", slot.type), "kind")
        found: list[tuple[CommandPattern, Claim]] = []
        if kind in ("id", "json"):
            return []
        for read, start, pairs in self._readers():
            if read.in_prose and (found or kind in ("number", "choice")):
                continue
            guard = self._guard(read)
            claims = (claim for pair in pairs for claim in _candidates(read, pair, slot, kind))
            claim = next((claim for claim in claims if _explains(claim, read, pairs, slot)), None)
            if claim and guard is not None:
                found.append((read, start | claim | guard))
        for read, claim in found[:_MOST_READERS]:
            self._spare(slot, read, claim)
        return [claim for _, claim in found[:_MOST_READERS]]

    def _guard(self, read: CommandPattern) -> Claim | None:
        """A `when` key for a listing, which may omit the changed item. None if it lists no ids to test."""
        if read.slots or self._subject is None:
            return {}
        slot, kind = self._subject
        listing = next((listing for listing in kind.listings if listing.read is read), None)
        return {"when": f"{listing.select} | text | match '^{{{slot.name}}}$'"} if listing else None

    def _spare(self, slot: Slot, read: CommandPattern, claim: Claim) -> None:
        draft, table = self.types.draft, ("types", slot.type)
        if claim["normalize"] == "trim | lower":
            draft.remarks.append(
                f"`{read.name}` gives what `{self.write.name}` wrote in another case. "
                "If that is a bug, take `lower` out of its reads_back."
            )
        if claim["select"] == "stdout":
            never, why = ["long"], f"`{read.name}` answers in prose, which may cut or wrap long text."
        elif (
            claim.get("test") == "contains" and claim["select"].endswith("[*]") and claim["select"] != "$[*]"
        ):
            never, why = ["quotes"], "it goes into a list, so a comma may split it."
        else:
            return
        draft.guess(table, "never", sorted({*draft.get(table, "never", ()), *never}), why)

    def _listing_claims(self) -> Iterator[Claim]:
        """What is made is listed, and what is removed is not."""
        observed, calls = self.types.observed, self.write.successes
        if calls and "minted" in self._values(calls[0]):
            kind, name, test = self.types.ids.get(self.types.minted_type(calls[0])), "minted", "contains"
        elif self._subject and len(self.write.slots) == 1:
            kind, name, test = self._subject[1], self._subject[0].name, "lacks"
        else:
            return
        if not kind or not kind.listings or not kind.listings[0].exact:
            return
        listing, telling = kind.listings[0], test == "contains"
        for write_call in calls:
            value = kind.plain(self._values(write_call)[name])
            before, after = (
                kind.listed(observed, listing, world) for world in (write_call.before, write_call.after)
            )
            if after is None or not passes(test, after, value):
                return
            # If ids are positions, the highest still vanishes on removal, so only a lower id is evidence.
            higher = value.isdecimal() and any(
                listed.isdecimal() and int(listed) > int(value) for listed in after
            )
            telling |= value in (before or ()) and (higher or not value.isdecimal())
        if telling:
            normalize = " | ".join(filter(None, ("text", kind.canonical)))
            yield {
                "read": listing.read.name,
                "select": listing.select,
                "test": test,
                "value": f"{{{name}}}",
                "normalize": normalize,
            }

    def _state_claims(self) -> Iterator[Claim]:
        """`done {id}` leaves `show {id}` with the same status, whichever id it was and however often."""
        if not self._subject or len(self.write.slots) > 1 or words.has(self.write.verbs, words.CONSUMES):
            return
        if not self._is_settled():
            return
        for read, start, pairs in self._readers():
            if (
                not read.slots
                or read.output != "json"
                or not all(pair.before.ok and pair.after.ok for pair in pairs)
            ):
                continue
            before, after = (steady_leaves(write_call, self.layout) for write_call in pairs[0][1:])
            for path, value in after.items():
                flag = isinstance(value, bool) or (isinstance(value, str) and path[-1] in words.CHOICES)
                same = all(dict(leaves(pair.after.data)).get(path) == value for pair in pairs)
                if (
                    flag
                    and same
                    and before.get(path) != value
                    and not any(isinstance(part, int) for part in path)
                ):
                    yield start | {
                        "select": json_path(path),
                        "value": literal(value) if isinstance(value, str) else value,
                    }
                    return

    def _is_settled(self) -> bool:
        """No second call changed anything."""
        repeats = [self.types.observed.repeats.get(write_call) for write_call in self.write.successes]
        return any(repeats) and not any(
            not self.layout.same_substance(
                name, repeat.before.entries.get(name), repeat.after.entries.get(name)
            )
            for repeat in filter(None, repeats)
            for name in written(repeat, self.layout)
        )

    def _is_repeatable(self) -> bool:
        repeats = [self.types.observed.repeats.get(write_call) for write_call in self.write.successes]
        succeeded = all(repeat.ok for repeat in repeats if repeat)
        gone = any(claim.get("test") == "lacks" for claim in self._listing_claims())
        return (
            succeeded and self._is_settled() and not gone and not words.has(self.write.verbs, words.CONSUMES)
        )


def _candidates(read: CommandPattern, pair: _ReadPair, slot: Slot, kind: str) -> Iterator[Claim]:
    value, wanted = slot.value(pair.write), f"{{{slot.name}}}"
    normalize = {"number": "text | json", "choice": "lower"}.get(kind, "trim")
    if read.in_prose:
        yield {"select": "stdout", "test": "contains", "value": wanted, "normalize": "squeeze"}
        return
    for path, leaf in leaves(pair.after.roots(read.output)["$"]):
        if as_text(leaf).lower() != value.lower():
            continue
        # A key that is itself a typed value, as in a table of settings, differs from call to call.
        keys = [0 if part in pair.write.argv[1:] or str(part).isdecimal() else part for part in path]
        test = {"test": "contains"} if any(isinstance(part, int) for part in keys) else {}
        folded = " | lower" if kind in ("text", "name") and as_text(leaf) != value else ""
        yield {
            "select": json_path(keys, general=True),
            **test,
            "value": wanted,
            "normalize": normalize + folded,
        }


def _explains(claim: Claim, read: CommandPattern, pairs: list[_ReadPair], slot: Slot) -> bool:
    """The claim was true after every write, and false before at least one."""

    def is_true(answer: RecordedCall, write: RecordedCall) -> bool:
        seen = refine(claim["normalize"], select(claim["select"], answer.roots(read.output)))
        return answer.ok and passes(
            claim.get("test", "equals"), seen, refine(claim["normalize"], slot.value(write))
        )

    return all(is_true(pair.after, pair.write) for pair in pairs) and not all(
        is_true(pair.before, pair.write) for pair in pairs
    )
