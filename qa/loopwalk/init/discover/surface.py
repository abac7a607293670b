"""What a tool says that it accepts: subcommands and their parameters."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

import attrs

ValueType = Literal["", "number", "boolean", "date", "time", "input", "path"]  # `input`: a file that exists


@attrs.frozen(cache_hash=True)
class Parameter:
    name: str
    flags: tuple[str, ...] = ()  # an option's spellings, the one to type first
    required: bool = True
    arity: int = 1  # values for each use; 0 for a switch
    many: bool = False
    choices: tuple[str, ...] = ()
    type: ValueType = ""
    about: str = ""
    leading: bool = False  # an option of the tool itself, typed before the subcommand

    @property
    def is_about_tool(self) -> bool:
        """It prints the help or the version in place of the call's work."""
        prints = re.match(r"(?i)(print|show|display|this) (the |this )?(help|version|usage)\b", self.about)
        return self.name in ("help", "version") or bool(prints)


Form = tuple[str | Parameter, ...]  # one way to call a subcommand: literal words and parameters, in order


@attrs.frozen(eq=False)
class Subcommand:
    words: tuple[str, ...]
    forms: tuple[Form, ...]  # empty if nothing tells its arguments
    options: tuple[Parameter, ...] = ()
    summary: str = ""
    aliases: tuple[str, ...] = ()  # for its last word
    page: str = ""  # its help
    examples: tuple[tuple[str, ...], ...] = ()  # arguments, from its help

    @property
    def label(self) -> str:
        return " ".join(self.words) or "(no subcommand)"

    @property
    def opening(self) -> str:
        """The first paragraphs of its help."""
        return " ".join(self.page.split("\n\n")[:2])

    def option(self, flag: str) -> Parameter | None:
        return next((option for option in self.options if flag in option.flags), None)


def identifier(text: str) -> str:
    name = re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")
    return name if name[:1].isalpha() else f"arg{name}"


def long_first(flags: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(dict.fromkeys(flags), key=lambda flag: not flag.startswith("--")))


def unnamed(position: int) -> Parameter:
    return Parameter(f"arg{position + 1}")


def positionals(form: Form) -> list[Parameter]:
    return [item for item in form if isinstance(item, Parameter) and not item.flags]


def with_option(form: Form, option: Parameter) -> Form:
    """It goes before the arguments, where every parser takes it, unless it would take them as its values."""
    literals = [at for at, item in enumerate(form) if isinstance(item, str)]
    at = 0 if option.leading else len(form) if option.many else max(literals, default=-1) + 1
    return (*form[:at], attrs.evolve(option, required=True), *form[at:])


def with_next_argument(form: Form) -> Form | None:
    """The form with its first optional argument given, if it has one."""
    for at, item in enumerate(form):
        if isinstance(item, Parameter) and not item.flags and not item.required:
            return (*form[:at], attrs.evolve(item, required=True), *form[at + 1 :])
    return None


@attrs.frozen
class Binding:
    """The arguments of one call, matched to a subcommand."""

    subcommand: Subcommand
    values: dict[int, Parameter]  # by index in argv
    options: dict[int, Parameter]  # by the index of the flag
    start: int  # the index of the subcommand's first word
    end: int  # the index after its last word


def bind(subcommands: Sequence[Subcommand], argv: Sequence[str]) -> Binding | None:
    bindings = [found for subcommand in subcommands if (found := _bound(subcommand, argv))]
    return min(bindings, key=lambda found: (-len(found.subcommand.words), found.start), default=None)


def _bound(subcommand: Subcommand, argv: Sequence[str]) -> Binding | None:
    words = list(subcommand.words)
    values: dict[int, Parameter] = {}
    options: dict[int, Parameter] = {}
    own: list[int] = []
    free: list[int] = []
    leading = max((_before_words(form) for form in subcommand.forms), default=0)
    taken = 0
    for at, word in enumerate(argv):
        if at < taken:
            continue
        if words and (word == words[0] or (len(words) == 1 and word in subcommand.aliases)):
            own.append(at)
            words.pop(0)
        elif re.match(r"--?[A-Za-z]", word):
            if option := subcommand.option(word.partition("=")[0]):
                options[at] = option
                taken = min(at + 1 + (0 if "=" in word else option.arity), len(argv))
                values |= dict.fromkeys(range(at + 1, taken), option)
        elif words and len(free) >= leading:
            return None
        elif word != "--":
            free.append(at)
    if words:
        return None
    fits = (_assigned(positionals(form), len(free)) for form in subcommand.forms)
    named = next((fit for fit in fits if fit is not None), [unnamed(at) for at in range(len(free))])
    values |= dict(zip(free, named, strict=True))
    return Binding(
        subcommand, dict(sorted(values.items())), options, min(own, default=0), max(own, default=-1) + 1
    )


def _before_words(form: Form) -> int:
    last = max((at for at, item in enumerate(form) if isinstance(item, str)), default=0)
    return len(positionals(form[:last]))


def _assigned(parameters: Sequence[Parameter], count: int) -> list[Parameter] | None:
    """The parameter of each of `count` words, or None if they do not fit."""
    spare = count - sum(parameter.arity for parameter in parameters if parameter.required)
    named: list[Parameter] = []
    for parameter in parameters:
        more = spare if parameter.many else 0 if parameter.required else min(spare, parameter.arity)
        named += [parameter] * (more + parameter.arity * parameter.required)
        spare -= more
    return named if len(named) == count and count >= sum(p.arity for p in parameters if p.required) else None
