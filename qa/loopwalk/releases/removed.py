"""The declared commands and options that the old release knows and the new one does not."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from loopwalk.documents.slots import fill, slots_in
from loopwalk.errors import HarnessError
from loopwalk.model.invocation import Invocation
from loopwalk.model.release_comparison import BehaviourChange
from loopwalk.model.result import RunResult
from loopwalk.model.target import TargetSpec
from loopwalk.perturb.ordinary_values import examples_of
from loopwalk.releases.sides import Side
from loopwalk.triage.behaviour import Contrast
from loopwalk.triage.causes import exact_cause
from loopwalk.triage.changes import change_of

_NONSENSE = "zqxjvk"


class _Use(NamedTuple):
    """A call, in which one word is in question."""

    before: tuple[str, ...]
    word: str
    after: tuple[str, ...]

    def argv(self, word: str = "") -> tuple[str, ...]:
        return (*self.before, word or self.word, *self.after)


def removed(old: Side, new: Side) -> Iterator[tuple[str, BehaviourChange]]:
    """Each with its command. The help only says what need not be tried. Raises Stopped."""
    uses: dict[tuple[str, ...], dict[str, _Use]] = {}
    for name, command in old.executor.spec.commands.items():
        if command.generate:
            words = old.executor.grammar.words(name)
            lead = tuple(takewhile(re.compile(r"\w[\w.:-]*").fullmatch, words))
            for flag, use in _uses(old.executor.spec, name, words, len(lead)):
                uses.setdefault(lead, {}).setdefault(flag, use)
    for lead, own in uses.items():
        with suppress(HarnessError):
            yield from _removed_from(old, new, lead, own)


def _uses(spec: TargetSpec, name: str, words: Sequence[str], named: int) -> Iterator[tuple[str, _Use]]:
    """Of each option, and under no name of the command itself."""

    def filled(word: str) -> str:
        word = word.replace("...}", "}")
        return fill(
            word, {slot: next(iter(examples_of(spec.type_of(name, slot))), "1") for slot in slots_in(word)}
        )

    for option in ("", *spec.commands[name].options):
        argv = tuple(map(filled, (*words, *shlex.split(option))))
        for at, word in enumerate(argv):
            if at == named - 1 or re.fullmatch(r"--?[a-zA-Z][\w-]*(=.*)?", word):
                flag = word.partition("=")[0] if at >= named else ""
                yield flag, _Use(argv[:at], word, argv[at + 1 :])


def _removed_from(
    old: Side, new: Side, lead: tuple[str, ...], uses: Mapping[str, _Use]
) -> Iterator[tuple[str, BehaviourChange]]:
    usage, command = _called(new, (*lead, "--help")), " ".join(lead)
    listed = set(re.findall(r"(?<![\w-])--?[\w-]+", f"{usage.stdout} {usage.value} {usage.stderr}"))
    for flag, use in uses.items():
        is_listed = flag in listed if flag else usage.ok
        if not is_listed and _is_unknown(new, use) and not _is_unknown(old, use):
            found = Contrast("removed", flag, "known", "unknown")
            yield (
                command or flag,
                change_of(found, _called(new, use.argv()), exact_cause(found, command), "", 0),
            )
            if not flag:
                return


def _is_unknown(side: Side, use: _Use) -> bool:
    """It refuses the word just as it refuses nonsense in that place."""
    if not (result := _called(side, use.argv())).refused:
        return False
    name = use.word.partition("=")[0].lstrip("-")
    nonsense = _NONSENSE if len(name) > 1 else "9"
    control = _called(side, use.argv(use.word.replace(name, nonsense, 1)))
    return result.exit_code == control.exit_code and _before(name, result) == _before(nonsense, control)


def _before(name: str, result: RunResult) -> str:
    """What follows the name may be a suggestion. With no name in it, all that was said."""
    said = f"{result.stderr}{result.error or result.value or ''}"
    lines = (re.split(rf"(?<![^\W_]){re.escape(name)}(?![\w-])", line) for line in said.split("\n"))
    return next((parts[0] for parts in lines if parts[1:] and "usage" not in parts[0].lower()), said)


def _called(side: Side, argv: Sequence[str]) -> RunResult:
    return side.executor.real().call(side.executor.start, Invocation(argv)).result
