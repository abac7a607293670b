"""The keys that a target marks as not confirmed."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import attrs

from loopwalk.documents.convert import Place, key_of
from loopwalk.model.sources import Guessable
from loopwalk.model.step import Step
from loopwalk.model.target import TargetSpec

Keys = tuple[str, ...]  # the way to a key of target.toml, with a position in a list as text


class Guess(NamedTuple):
    place: Place
    why: str

    def concerns(self, keys: Keys) -> bool:
        """It is on that key, on a table around it, or on something inside it."""
        return all(str(part) == key for part, key in zip(self.place, keys, strict=False))

    def concerns_any(self, paths: Sequence[Keys]) -> bool:
        """Where some paths pick items of a list, its other items do not count."""
        for depth, part in enumerate(self.place):
            if isinstance(part, int):
                picked = [keys[depth] for keys in paths if keys[depth:] and self.concerns(keys[:depth])]
                if picked and str(part) not in picked:
                    return False
        return any(map(self.concerns, paths))


def guesses_in(spec: TargetSpec) -> list[Guess]:
    return [
        Guess((*place, key), why)
        for place, record in records_in(spec)
        if isinstance(record, Guessable)
        for key, why in record.guessed.items()
    ]


def are_all_guessed(spec: TargetSpec, paths: Iterable[Keys]) -> bool:
    """False if there are none."""
    wanted = list(paths)
    return bool(wanted) and cover(guesses_in(spec), wanted)


def cover(guesses: Sequence[Guess], paths: Iterable[Keys]) -> bool:
    """Whether each path has a guess on it."""
    return all(any(guess.concerns(keys) for guess in guesses) for keys in paths)


def records_in(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """Each table of declarations, with its place."""
    if attrs.has(type(value)) and not isinstance(value, Step):
        yield place, value
        for field in attrs.fields(type(value)):
            yield from records_in(getattr(value, field.name), (*place, key_of(field)))
    elif isinstance(value, dict | tuple):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from records_in(inner, (*place, key))
