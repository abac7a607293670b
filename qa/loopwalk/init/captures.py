"""Tracing typed ids back to the answers that gave them, so that the scenario works when they are random."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import attrs

from loopwalk.init import words
from loopwalk.init.ids import TOKEN, announced, is_opaque, selectors_for, spelling, varying
from loopwalk.init.recorded_call import RecordedCall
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
    call: RecordedCall
    value: str
    minted: bool  # by this call; otherwise it only listed it


class Use(NamedTuple):
    source: Announcement
    suffix: str  # turns the id into the way it was typed


@attrs.frozen
class Captures:
    minted: dict[RecordedCall, str]
    uses: dict[tuple[RecordedCall, int], Use]  # by call and argument

    @classmethod
    def of(cls, recorded: Sequence[RecordedCall], again: dict[RecordedCall, RecordedCall]) -> "Captures":
        found = cls({}, {})
        known: list[Announcement] = []
        for index, call in enumerate(recorded):
            found.uses.update(_uses(call, known, recorded[:index]))
            if (
                call.ok
                and call.changes
                and (value := _minted(call, again[call], known, recorded[index + 1 :]))
            ):
                found.minted[call] = value
                known.append(Announcement(call, value, True))
        return found

    def steps(self, recorded: Sequence[RecordedCall]) -> list[Step]:
        """The steps, with each id that came from an answer captured there and used by name."""
        names: dict[Announcement, str] = {}
        for source in sorted(
            {use.source for use in self.uses.values()},
            key=lambda source: (recorded.index(source.call), source.value),
        ):
            names[source] = f"id{len(names) + 1}"
        steps = []
        for call in recorded:
            capture = {
                name: next(selectors_for(call, source.value))
                for source, name in names.items()
                if source.call is call
            }
            argv = tuple(self._templated(call, names))
            step = attrs.evolve(
                call.step, capture=capture, env={key: _inert(value) for key, value in call.step.env.items()}
            )
            steps.append(
                attrs.evolve(step, run=argv) if call.runs_tool else attrs.evolve(step, exec=argv or None)
            )
        return steps

    def _templated(self, call: RecordedCall, names: dict[Announcement, str]) -> Iterator[str]:
        typed = call.step.run or call.step.exec or ()
        for index, word in enumerate(split(typed)):
            if use := self.uses.get((call, index)):
                yield word.prefix + "{{ " + names[use.source] + use.suffix + " }}"
            else:
                yield _inert(typed[index])


def _inert(text: str) -> str:
    """Escapes text that a scenario would take for a template."""
    return f"{{% raw %}}{text}{{% endraw %}}" if is_template(text) else text


def _minted(
    call: RecordedCall, again: RecordedCall, known: list[Announcement], later: Sequence[RecordedCall]
) -> str:
    reused = {source.value for source in known if source.call.argv[:1] != call.argv[:1]}
    found = [
        value
        for value in dict.fromkeys((*announced(call), *varying(call, again)))
        if value not in reused
        and not any(spelling(word.value, value) is not None for word in split(call.argv))
        and next(selectors_for(call, value), None)
    ]
    typed = [word.value for next_call in later for word in split(next_call.argv)]
    used = [value for value in found if any(spelling(word, value) is not None for word in typed)]
    creates = words.has(call.argv[:3], words.CREATES)
    if not creates and re.search(r"\b(creat|add)ed\b|\bnew\b", call.said, re.IGNORECASE) is None:
        return next((value for value in used if not value.isdecimal() or call.data is not None), "")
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
    call: RecordedCall, known: list[Announcement], earlier: Sequence[RecordedCall]
) -> Iterator[tuple[tuple[RecordedCall, int], Use]]:
    argv = call.step.run or call.step.exec or ()
    # Two kinds of entity may both be numbered from 1.
    nearest = sorted(known, key=lambda source: len(set(source.call.argv[:2]) & set(argv[:2])))[::-1]
    for index, word in enumerate(split(argv)):
        if word.is_flag or not may_be_id(argv, index) or not (call.runs_tool or is_opaque(word.value)):
            continue
        for source in (*nearest, *_listed(word.value, earlier)):
            if (suffix := spelling(word.value, source.value)) is not None:
                yield (call, index), Use(source, suffix)
                break


def _listed(typed: str, earlier: Sequence[RecordedCall]) -> Iterator[Announcement]:
    """An id that was copied from a listing. One that the user made up was typed before it was listed."""
    if len(typed) < 6 or typed.isalpha():
        return
    for call in earlier:
        if typed in (word.value for word in split(call.argv)):
            return
        for token in TOKEN.findall(call.said) if call.ok else ():
            if is_opaque(token) and token.startswith(typed) and next(selectors_for(call, token), None):
                yield Announcement(call, token, False)
