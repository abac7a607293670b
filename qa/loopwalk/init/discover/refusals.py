"""What a refusal says about the next call to try."""

import re
from collections.abc import Iterator
from functools import cached_property

import attrs

from loopwalk.init.discover import usage
from loopwalk.init.discover.help_text import plain, read_page
from loopwalk.init.discover.screening import EDITOR, TERMINAL
from loopwalk.init.discover.surface import (
    Form,
    Parameter,
    Subcommand,
    identifier,
    positionals,
    unnamed,
    with_next_argument,
    with_option,
)
from loopwalk.init.discover.values import SHAPES, Value, folder, input_files, shaped
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.refusals import ASKS_FOR_INPUT

_NOISE = re.compile(r"(?i)^\s*(usage:|try |see |for more|run .*help|at .*:\d+)")
_MORE = re.compile(
    r"(?i)missing|requir|expect|too few|not enough|at least|specify|provide|need|must|no \w+ (\w+ )?given"
)
_MOST_ARGUMENTS = 4
_MOST_LINES = 4


@attrs.frozen(slots=False)
class Refusal:
    text: str  # all that it printed
    reason: str  # without usage lines and stack frames
    argv: tuple[str, ...]

    @classmethod
    def of(cls, call: RecordedCall) -> "Refusal":
        text = plain(f"{call.stderr}\n{call.stdout}").strip()
        lines = [line for line in text.splitlines() if line.strip() and not _NOISE.match(line)]
        if "Traceback (most recent call last)" in text:
            lines = [line for line in plain(call.stderr).splitlines() if line.strip()][-1:]
        errors = [at for at, line in enumerate(lines) if re.search(r"(?i)\b(error|fatal)\b", line)]
        start = errors[0] if errors else 0
        return cls(text, " ".join(" ".join(lines[start : start + _MOST_LINES]).split()), call.argv)

    def names(self, value: str) -> bool:
        return bool(re.search(rf"(?<![\w-]){re.escape(value)}(?![\w-]|\.\w)", self.reason))

    def _says(self, pattern: str) -> bool:
        """In its own words, as opposed to the arguments that it repeats."""
        own = self.reason
        for word in self.argv[1:]:
            own = re.sub(rf"(?<![\w-]){re.escape(word)}(?![\w-])", "", own)
        return bool(re.search(pattern, own, re.IGNORECASE))

    @cached_property
    def wants_id(self) -> bool:
        return self._says(r"\b(id|number)s?\b")

    @property
    def wants(self) -> str:
        """Why the subcommand is left out, if no other call works."""
        return (
            EDITOR
            if re.search(r"(?i)\bedit(or|ing failed)\b", self.reason)
            else TERMINAL
            if ASKS_FOR_INPUT.search(self.reason)
            else ""
        )

    @cached_property
    def wants_repository(self) -> bool:
        return bool(
            re.search(
                r"(?i)\b(not|no|inside|outside|requires?|needs?)\b.*\b(git|repo|repository)\b", self.reason
            )
        )

    @property
    def wants_input(self) -> bool:
        return bool(re.search(r"(?i)\bstdin\b|standard input", self.reason))

    @property
    def gist(self) -> str:
        """The reason without what may differ between equal calls, such as a time or an id."""
        return re.sub(r"\S*\d\S*", "", self.reason)

    def values(self, word: str) -> Iterator[Value]:
        """For a value that it objects to. `word` is a fresh one."""
        yield from (Value(at * 0.3, choice) for at, choice in enumerate(usage.listed_choices(self.reason)))
        for shape, (words, _) in SHAPES.items():
            if self._says(rf"\b(?:{words})\b"):
                yield from shaped(shape, word, 0.8)
        if re.search(
            r"(?i)no such file|ENOENT|(file|path).*(not exist|not found)|(read|open).*file", self.reason
        ):
            yield from input_files(word, 0.8, self.reason)
        if self._says(r"(not a|no such|existing) (directory|folder)|(directory|folder).*not exist"):
            yield folder(f"{word}s", 0.0)
        if self._says(r"already|duplicate|\bexists\b"):
            yield Value(0.5, word, True)

    def forms(self, subcommand: Subcommand, form: Form, program: str) -> Iterator[Form]:
        """Other ways to call it, the likeliest first."""
        used = {flag for item in form if isinstance(item, Parameter) for flag in item.flags}
        flags = [flag for flag in re.findall(rf"(?<![\w-]){usage.FLAG}", self.reason) if flag not in used]
        named = list(self._options(subcommand, [flag for flag in flags if flag not in subcommand.words]))
        if len(named) > 1 and not re.search(r"\bor\b|\|", self.reason):
            together = form
            for option in reversed(named):
                together = with_option(together, option)
            yield together
        if ASKS_FOR_INPUT.search(self.reason):
            named += [o for o in subcommand.options if {"--yes", "--force"} & set(o.flags) - used]
        yield from (with_option(form, option) for option in named[:3])
        if not any(map(positionals, subcommand.forms)):
            for stated in read_page(self.text, program, subcommand.words).forms:
                yield (*subcommand.words, *stated)
        if not named and (_MORE.search(self.reason) or re.match("(?i)usage", self.text)):
            if longer := with_next_argument(form):
                yield longer
            elif (_MORE.search(self.reason) or not subcommand.forms) and (
                count := len(positionals(form))
            ) < _MOST_ARGUMENTS:
                repeated = [parameter for parameter in positionals(form) if parameter.many]
                yield (*form, repeated[-1] if repeated else unnamed(count))

    def _options(self, subcommand: Subcommand, flags: list[str]) -> Iterator[Parameter]:
        known = {flag: subcommand.option(flag) for flag in flags if flag not in ("--help", "-h")}
        arity = max((option.arity for option in known.values() if option), default=0)
        for flag, option in known.items():
            if option or flag.startswith("--"):
                valued = arity or int(bool(re.search(rf"{flag}[ =][<A-Z]", self.reason)))
                yield option or Parameter(identifier(flag), (flag,), arity=valued)
