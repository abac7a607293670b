"""Matching a call to a declared command, and building one from slot values."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain

import attrs

from loopwalk.documents.slots import fill, slots_in
from loopwalk.model.commands import Command, Effect, Exits, Output
from loopwalk.model.invocation import Invocation
from loopwalk.model.target import TargetSpec

Group = tuple[str, ...]  # one positional argument, or a flag with its value
_VARIADIC = re.compile(r"\{([\w-]+)\.\.\.\}")


@attrs.frozen
class Match:
    """What the target says about one call."""

    name: str
    declared: bool  # false when only the leading words are known
    command: Command
    args: dict[str, str]
    effect: Effect
    output: Output
    exits: Exits
    carried: tuple[str, ...] = ()  # arguments that pick the state
    reshaped: bool = False  # a flag changed the answer's format
    places: dict[str, tuple[int, int, str]] = attrs.field(factory=dict)  # slot: group start, index, template
    options: tuple[Group, ...] = ()  # those of the command that the call has

    def is_in_stdin(self, slot: str) -> bool:
        return slot in self.args and slot not in self.places


class Grammar:
    def __init__(self, spec: TargetSpec) -> None:
        self._spec = spec
        self._flags = {_split(text): text for text in spec.flags}
        self._remembered = lru_cache(maxsize=20_000)(self._match)
        self._built = lru_cache(maxsize=4096)(self._build)
        self._slots_of = cache(self._find_slots)
        self._flags_of = cache(self._find_flags)

    def words(self, name: str) -> tuple[str, ...]:
        run = self._spec.commands[name].run
        return _split(name if run is None else run)

    def slots(self, name: str, *, optional: bool = False) -> list[str]:
        return list(self._slots_of(name, optional))

    def _find_slots(self, name: str, optional: bool) -> list[str]:
        command = self._spec.commands[name]
        required = [slot for word in (*self.words(name), command.stdin or "") for slot in _slots(word)]
        return slots_in_options(command.options) if optional else required

    def _find_flags(self, name: str) -> frozenset[str]:
        """Those of every command that has the same subcommand words. None of them is a value."""
        return frozenset(
            word
            for other, command in self._spec.commands.items()
            if _subcommand(self.words(other)) == _subcommand(self.words(name))
            for word in (*self.words(other), *chain.from_iterable(map(_split, command.options)))
            if word.startswith("-") and word != "-"
        )

    def invocation(
        self, name: str, values: Mapping[str, str], options: tuple[str, ...] | None = None
    ) -> Invocation | None:
        """None unless every required slot has a value. An option is added when its slots have.

        `options` are those that may be added. By default, all of the command's.
        """
        offered = self._spec.commands[name].options if options is None else options
        return self._built(name, tuple(values.items()), offered)

    def _build(
        self, name: str, pairs: tuple[tuple[str, str], ...], offered: tuple[str, ...]
    ) -> Invocation | None:
        values = dict(pairs)
        if not set(self.slots(name)) <= values.keys():
            return None
        options = [
            word
            for option in offered
            if _slots(option) and set(_slots(option)) <= values.keys()
            for word in _split(option)
        ]
        argv = (fill(_singular(word), values) for word in with_flags(self.words(name), options))
        stdin = self._spec.commands[name].stdin
        cwd = self._spec.commands[name].cwd
        return Invocation(argv, stdin=None if stdin is None else fill(stdin, values), cwd=cwd)

    def match(self, call: Invocation) -> Match:
        return self._remembered(call.argv, call.stdin)

    def _match(self, argv: tuple[str, ...], stdin: str | None) -> Match:
        fits = [(len(self.words(name)), name) for name in self._spec.commands]
        matches = [match for _, name in sorted(fits, reverse=True) if (match := self._fit(name, argv, stdin))]
        exact = [match for match in matches if match.declared]
        best = max(exact, key=self._closeness) if exact else max(matches, key=self._lead, default=None)
        return best or self._undeclared(self._leading_words(argv), argv)

    def _closeness(self, match: Match) -> tuple[int, bool, int, int]:
        words, command = self.words(match.name), match.command
        return (
            sum(not _slots(word) for word in words),
            command.stdin is not None,
            len(words),
            -len(command.options),
        )

    def _lead(self, match: Match) -> tuple[int, int]:
        return len(_lead(self.words(match.name))), -len(self.words(match.name))

    def _unaliased(self, argv: Sequence[str]) -> list[tuple[int, str]]:
        """Each word with its index in the argv as typed."""
        aliases, words = self._spec.aliases, list(enumerate(argv))
        if aliases.prefix and tuple(argv[: len(aliases.prefix)]) == aliases.prefix:
            words = words[len(aliases.prefix) :]
        if aliases.separator and words and not words[0][1].startswith("-"):
            words[:1] = [(words[0][0], part) for part in words[0][1].split(aliases.separator, 1)]
        return words

    def _leading_words(self, argv: Sequence[str]) -> str:
        words = [word for _, word in self._unaliased(argv)]
        if not words:
            return "(no arguments)"
        first = next((word for word in words if not word.startswith("-")), words[0])
        families = {name.split()[0] for name in self._spec.commands if " " in name}
        following = words[words.index(first) + 1 :]
        if first in families and following and re.fullmatch("[a-z][a-z-]*", following[0]):
            return f"{first} {following[0]}"
        return first

    def _fit(self, name: str, argv: Sequence[str], stdin: str | None) -> Match | None:
        command, words = self._spec.commands[name], self._unaliased(argv)
        lead = _lead(self.words(name))
        if not {fill(word, {}) for word in lead} <= {word for _, word in words}:
            return None
        required = list(_groups(self.words(name)))
        optional = [_split(option) for option in command.options]
        reading, used = _Reading(words, self._flags_of(name)), []
        while reading.remaining:
            flags = [] if reading.past_flags else [*filter(_is_flag, [*required, *optional]), *self._flags]
            positional = [group for group in [*required, *optional] if not _is_flag(group)][:1]
            group = next((group for group in [*flags, *positional] if reading.take(group)), None)
            if group is None:
                if required and required[0][0] in lead:
                    return None
                reading.skip()
            elif group in required:
                required.remove(group)
            elif group in optional:
                optional.remove(group)
                used.append(group)
        if required and required[0][0] in lead:
            return None
        if required or (reading.skipped and not command.open) or not reading.take_stdin(command.stdin, stdin):
            return self._undeclared(name, argv)
        output = command.output or ("text" if command.fields else self._spec.output)
        exits = self._spec.exits.overlaid(command.exits)
        match = Match(name, True, command, reading.args, command.effect, output, exits)
        return self._flagged(attrs.evolve(match, places=reading.places, options=tuple(used)), argv)

    def _undeclared(self, name: str, argv: Sequence[str]) -> Match:
        exits = self._spec.exits.overlaid(self._spec.command_of(name).exits)
        return self._flagged(Match(name, False, Command(), {}, "unknown", "auto", exits), argv)

    def _flagged(self, match: Match, argv: Sequence[str]) -> Match:
        for text, words in self._flags_in(argv):
            flag = self._spec.flags[text]
            match = attrs.evolve(
                match,
                effect=flag.effect or match.effect,
                output=flag.output or match.output,
                exits=match.exits.overlaid(flag.exits),
                carried=match.carried + (words if flag.carry else ()),
                reshaped=match.reshaped or flag.output is not None,
            )
        return match

    def flags_in(self, argv: Sequence[str]) -> list[str]:
        """As the target names them."""
        return [text for text, _ in self._flags_in(argv)]

    def _flags_in(self, argv: Sequence[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
        argv = argv[: argv.index("--")] if "--" in argv else argv
        for group, text in self._flags.items():
            for start in range(len(argv) - len(group) + 1):
                words = tuple(argv[start : start + len(group)])
                if all(
                    _pattern(template).fullmatch(word) for template, word in zip(group, words, strict=True)
                ):
                    yield text, words


class _Reading:
    """A cursor over an argv that collects slot values."""

    def __init__(self, words: list[tuple[int, str]], flags: frozenset[str]) -> None:
        self.remaining, self._flags = words, flags
        self.args: dict[str, str] = {}
        self.places: dict[str, tuple[int, int, str]] = {}
        self.skipped = self.past_flags = False

    def skip(self) -> None:
        self.remaining, self.skipped = self.remaining[1:], True

    def take_stdin(self, template: str | None, stdin: str | None) -> bool:
        if template is None:
            return True
        if stdin is None or not (found := _pattern(template).fullmatch(stdin)):
            return False
        self.args |= dict(zip(_slots(template), found.groups(), strict=True))
        return True

    def take(self, group: Group) -> bool:
        head = self.remaining[: len(group)]
        found = [_pattern(template).fullmatch(word) for template, (_, word) in zip(group, head, strict=False)]
        if len(head) < len(group) or not all(found):
            return False
        is_flag = head[0][1].startswith("--") or head[0][1] in self._flags
        if is_flag and not _is_flag(group) and not self.past_flags:
            return False
        for template, (index, _), match in zip(group, head, found, strict=True):
            for slot, value in zip(_slots(template), match.groups() if match else (), strict=True):
                self.args[slot] = value
                self.places[slot] = (head[0][0], index, _singular(template))
        self.remaining = self.remaining[len(group) :]
        while _VARIADIC.fullmatch(group[-1]) and self.remaining and not self.remaining[0][1].startswith("-"):
            self.remaining = self.remaining[1:]
        self.past_flags |= group == ("--",)
        return True


def switches_in(options: Iterable[str]) -> list[Group]:
    """The options that have no slot."""
    return [_split(fill(option, {})) for option in options if not _slots(option)]


def slots_in_options(options: Iterable[str]) -> list[str]:
    return [slot for option in options for word in _split(option) for slot in _slots(word)]


def with_flags(argv: Sequence[str], flags: Sequence[str]) -> tuple[str, ...]:
    """At the end, but before a `--`, after which they would be taken for values."""
    end = argv.index("--") if "--" in argv else len(argv)
    return (*argv[:end], *flags, *argv[end:])


def values_in(call: Invocation, match: Match) -> dict[str, str]:
    """By slot. If the call fits no declaration: by position, the words after its name that are no flags."""
    if match.declared:
        return match.args
    named = [at for at, word in enumerate(call.argv) if re.split("[ .]", word)[-1] in match.name.split()]
    later = list(enumerate(call.argv))[max(named[: len(match.name.split())], default=0) + 1 :]
    return {str(at): word for at, word in later if not word.startswith("-")}


def with_value(call: Invocation, match: Match, slot: str, value: str | None) -> Invocation:
    """The same call with another value in one slot, or with that argument or its standard input left out."""
    if slot not in match.args:  # a position, as `values_in` gives it
        given = () if value is None else (value,)
        return call.with_argv((*call.argv[: int(slot)], *given, *call.argv[int(slot) + 1 :]))
    values = {**match.args, slot: value or ""}
    if slot in _slots(template := match.command.stdin or ""):
        call = attrs.evolve(call, stdin=None if value is None else fill(template, values))
    if match.is_in_stdin(slot):
        return call
    start, index, template = match.places[slot]
    kept = call.argv[:start] if value is None else (*call.argv[:index], fill(template, values))
    return call.with_argv((*kept, *call.argv[index + 1 :]))


def _singular(template: str) -> str:
    """With `{paths...}` as `{paths}`."""
    return _VARIADIC.sub(r"{\1}", template)


@lru_cache(maxsize=4096)
def _split(template: str) -> tuple[str, ...]:
    return tuple(shlex.split(template))


@lru_cache(maxsize=4096)
def _slots(word: str) -> tuple[str, ...]:
    return tuple(slots_in(_singular(word)))


@lru_cache(maxsize=4096)
def _pattern(word: str) -> re.Pattern[str]:
    marked = fill(_singular(word), dict.fromkeys(_slots(word), "\0"))
    return re.compile("(.*?)".join(map(re.escape, marked.split("\0"))), re.DOTALL)


@lru_cache(maxsize=4096)
def _lead(words: tuple[str, ...]) -> tuple[str, ...]:
    """The literal words that name the command."""
    end = next((at for at, word in enumerate(words) if _slots(word) or (at and word[:1] == "-")), len(words))
    return words[:end]


def _subcommand(words: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(word for word in _lead(words) if not word.startswith("-"))


def _is_flag(group: Group) -> bool:
    return group[0].startswith("-")


def _groups(words: Sequence[str]) -> Iterator[Group]:
    at = 0
    while at < len(words):
        word, following = words[at], words[at + 1 : at + 2]
        bare_flag = word.startswith("-") and word != "--" and "=" not in word
        size = 2 if bare_flag and following and not following[0].startswith("-") else 1
        yield tuple(words[at : at + size])
        at += size


def slots_of(spec: TargetSpec, command: str) -> list[str]:
    """Those that a declared command cannot be called without."""
    return Grammar(spec).slots(command)
