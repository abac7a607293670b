"""A call cut into fixed text and the values that could be exchanged for others."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import attrs

from loopwalk.model.step import Step

Pieces = tuple[str, ...]  # fixed text and values in turn, with fixed text first and last
_FLAG = re.compile(r"-(?![\d.]+$)[^\s=]*")
_FORMS = tuple(
    re.compile(form, re.DOTALL)
    for form in (
        r"(--?[\w-]+=)(.*)()",
        r"()([A-Za-z_][\w.-]*)(=)(?!=)(.*)()",
        r"([A-Za-z]\w*:(?!//)|[+@#](?=\w))(\S+)()",
    )
)
_SUBCOMMAND = re.compile(r"[a-z][a-z:_.-]*")


class Place(NamedTuple):
    word: int  # standard input counts as the last word
    piece: int


@attrs.frozen
class Arguments:
    step: Step
    words: tuple[Pieces, ...]

    @classmethod
    def of(cls, step: Step) -> "Arguments":
        words = [_pieces(word) for word in step.run or step.exec or ()]
        if isinstance(step.stdin, str):
            text = step.stdin.removesuffix("\n")
            words.append(("", text, step.stdin[len(text) :]))
        return cls(step, tuple(words))

    @property
    def places(self) -> list[Place]:
        return [
            Place(at, piece)
            for at, word in enumerate(self.words)
            for piece in range(1, len(word), 2)
            if word[piece]
        ]

    def __getitem__(self, place: Place) -> str:
        return self.words[place.word][place.piece]

    def is_stdin(self, place: Place) -> bool:
        return isinstance(self.step.stdin, str) and place.word == len(self.words) - 1

    def may_be_subcommand(self, place: Place) -> bool:
        """A plain word with nothing but flags before it. Another word there would be another command."""
        only_flags = all(word[0].startswith("-") for word in self.words[: place.word])
        plain = bool(_SUBCOMMAND.fullmatch("".join(self.words[place.word])))
        return only_flags and plain and not self.is_stdin(place)

    def flag_before(self, place: Place) -> str:
        previous = self.words[place.word - 1] if place.word and not self.is_stdin(place) else ()
        alone = len(previous) == 1 and self.words[place.word][0] == ""
        return previous[0] if alone and previous[0].strip("-") else ""

    def spelt(self, values: Mapping[Place, str]) -> list[str]:
        return [
            "".join(values.get(Place(at, piece), text) for piece, text in enumerate(word))
            for at, word in enumerate(self.words)
        ]

    def with_values(self, values: Mapping[Place, str]) -> Step:
        words, step = self.spelt(values), self.step
        if isinstance(step.stdin, str):
            step = attrs.evolve(step, stdin=words.pop())
        if step.run is not None:
            return attrs.evolve(step, run=tuple(words))
        return step if step.exec is None else attrs.evolve(step, exec=tuple(words))


def _pieces(word: str) -> Pieces:
    if _FLAG.fullmatch(word):
        return (word,)
    found = next(filter(None, (form.fullmatch(word) for form in _FORMS)), None)
    return found.groups() if found else ("", word, "")
