"""Tracing typed ids back to the answers that gave them, so that the scenario works when they are random."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import attrs

from loopwalk.init import words
from loopwalk.init.ids import TOKEN, announced, is_opaque, selectors_for, spelling, varying
from loopwalk.init.take import Take
from loopwalk.model.step import Step
from loopwalk.scenario.templates import is_template

_PREFIXED = re.compile(r"(--?[\w-]+=|[A-Za-z][\w.]*[=:](?!//)(?=\S)|[+@#](?=\w))?(.*)", re.DOTALL)


class Word(NamedTuple):
    """An argument, as a fixed start such as `--due=` and the rest."""

    prefix: str
    value: str
    label: str  # the flag or attribute that it is the value of

    @property
    def is_flag(self) -> bool:
        return not self.prefix and bool(re.match(r"-(?!\d+$)", self.value)) and " " not in self.value


def split(argv: Sequence[str]) -> list[Word]:
    found: list[Word] = []
    for text in argv:
        prefix, value = _PREFIXED.findall(text)[0]
        if not prefix.startswith("-") and (" " in value or (not found and prefix.endswith(":"))):
            prefix, value = "", text
        flag = found[-1].value if found and found[-1].is_flag else ""
        found.append(Word(prefix, value, (prefix or flag).strip("-=:+@#")))
    return found


class Announcement(NamedTuple):
    take: Take
    value: str
    minted: bool  # by this call; otherwise it only listed it


class Use(NamedTuple):
    source: Announcement
    suffix: str  # turns the id into the way it was typed


@attrs.frozen
class Captures:
    minted: dict[Take, str]
    uses: dict[tuple[Take, int], Use]  # by call and argument

    @classmethod
    def of(cls, takes: Sequence[Take], again: dict[Take, Take]) -> "Captures":
        found = cls({}, {})
        known: list[Announcement] = []
        for index, take in enumerate(takes):
            found.uses.update(_uses(take, known, takes[:index]))
            if take.ok and take.changes and (value := _minted(take, again[take], known, takes[index + 1 :])):
                found.minted[take] = value
                known.append(Announcement(take, value, True))
        return found

    def steps(self, takes: Sequence[Take]) -> list[Step]:
        """The steps, with each id that came from an answer captured there and used by name."""
        names: dict[Announcement, str] = {}
        for source in sorted(
            {use.source for use in self.uses.values()}, key=lambda one: (takes.index(one.take), one.value)
        ):
            names[source] = f"id{len(names) + 1}"
        steps = []
        for take in takes:
            capture = {
                name: next(selectors_for(take, source.value))
                for source, name in names.items()
                if source.take is take
            }
            argv = tuple(self._templated(take, names))
            step = attrs.evolve(
                take.step, capture=capture, env={key: _inert(one) for key, one in take.step.env.items()}
            )
            steps.append(
                attrs.evolve(step, run=argv) if take.is_call else attrs.evolve(step, exec=argv or None)
            )
        return steps

    def _templated(self, take: Take, names: dict[Announcement, str]) -> Iterator[str]:
        typed = take.step.run or take.step.exec or ()
        for index, word in enumerate(split(typed)):
            if use := self.uses.get((take, index)):
                yield word.prefix + "{{ " + names[use.source] + use.suffix + " }}"
            else:
                yield _inert(typed[index])


def _inert(text: str) -> str:
    """Text that a scenario would take for a template."""
    return f"{{% raw %}}{text}{{% endraw %}}" if is_template(text) else text


def _minted(take: Take, again: Take, known: list[Announcement], later: Sequence[Take]) -> str:
    reused = {one.value for one in known if one.take.argv[:1] != take.argv[:1]}
    found = [
        value
        for value in dict.fromkeys((*announced(take), *varying(take, again)))
        if value not in reused
        and not any(spelling(word.value, value) is not None for word in split(take.argv))
        and next(selectors_for(take, value), None)
    ]
    typed = [word.value for other in later for word in split(other.argv)]
    used = [value for value in found if any(spelling(word, value) is not None for word in typed)]
    creates = words.has(take.argv[:3], words.CREATES)
    if not creates and re.search(r"\b(creat|add)ed\b|\bnew\b", take.said, re.IGNORECASE) is None:
        return next((value for value in used if not value.isdecimal() or take.data is not None), "")
    return next(iter(used or found), "")


def may_be_id(argv: Sequence[str], index: int) -> bool:
    """In `restock 1 2`, only the first number is an id."""
    typed = split(argv)
    if not typed[index].value.isdecimal() or is_opaque(typed[index].value):
        return True
    if typed[index].label in words.AMOUNTS:
        return False
    if typed[index].label and re.search("id|parent|dep|block|after|before|task|item", typed[index].label):
        return True
    if words.has(argv[:2], words.LINKS):
        return True
    follows_value = index > 1 and not words.has(argv[index - 1 : index], words.VERBS)
    stores = words.has(argv[:index], words.CREATES | {"set", "put"})
    return not (stores and follows_value) and not any(word.value.isdecimal() for word in typed[:index])


def _uses(
    take: Take, known: list[Announcement], earlier: Sequence[Take]
) -> Iterator[tuple[tuple[Take, int], Use]]:
    argv = take.step.run or take.step.exec or ()
    # Two kinds of entity may both be numbered from 1.
    nearest = sorted(known, key=lambda one: len(set(one.take.argv[:2]) & set(argv[:2])))[::-1]
    for index, word in enumerate(split(argv)):
        if word.is_flag or not may_be_id(argv, index) or not (take.is_call or is_opaque(word.value)):
            continue
        for source in (*nearest, *_listed(word.value, earlier)):
            if (suffix := spelling(word.value, source.value)) is not None:
                yield (take, index), Use(source, suffix)
                break


def _listed(typed: str, earlier: Sequence[Take]) -> Iterator[Announcement]:
    """An id that was copied from a listing. One that the user made up was typed before it was listed."""
    if len(typed) < 6 or typed.isalpha():
        return
    for take in earlier:
        if typed in (word.value for word in split(take.argv)):
            return
        for token in TOKEN.findall(take.said) if take.ok else ():
            if is_opaque(token) and token.startswith(typed) and next(selectors_for(take, token), None):
                yield Announcement(take, token, False)
