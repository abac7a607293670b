"""Reading the arguments of a usage line, such as `[options] <name> [FILE...]`, and the head of an option."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

import attrs

from loopwalk.init.discover.surface import Form, Parameter, ValueType, identifier, long_first

WORD = r"[a-z][a-z0-9]*(?:[-_:][a-z0-9]+)*"
FLAG = r"--?[A-Za-z][\w-]*"
_CLOSING = {"[": "]", "(": ")", "{": "}", "<": ">"}
_OPTIONS = re.compile(r"(?i)(global|command|other)?[ _-]?(options?|flags?|opts|switches)")
_COMMAND = re.compile(r"(?i)(sub)?[-_]?(command|cmd|mode|action)s?")
_TYPES: dict[str, ValueType] = dict.fromkeys(
    ("int", "integer", "uint", "float", "n", "num", "number"), "number"
)


def pieces(text: str) -> list[str]:
    """Split at spaces outside brackets. An ellipsis stays with what it follows."""
    found, closers = [""], []
    for letter in re.sub(r"\s+(\.{3}|…)", "...", text):
        if letter in _CLOSING:
            closers.append(_CLOSING[letter])
        elif closers and letter == closers[-1]:
            closers.pop()
        if letter.isspace() and not closers:
            found.append("")
        else:
            found[-1] += letter
    return [piece for piece in found if piece]


def alternatives(text: str) -> list[str]:
    """A line such as `add TEXT | rm ID | list` stands for several usage lines."""
    found = [list(words) for is_bar, words in groupby(pieces(text), "|".__eq__) if not is_bar]
    are_commands = all(re.fullmatch(WORD, words[0]) for words in found)
    has_arguments = any(words[1:] for words in found[:-1])
    return [" ".join(words) for words in found] if are_commands and has_arguments else [text]


def takes_command(text: str) -> bool:
    return any(_COMMAND.fullmatch(piece.strip("[]<>.")) for piece in pieces(text))


def choices_in(text: str) -> tuple[str, ...]:
    """Of a placeholder such as `{a,b}`, `[a|b]` or `<a|b>`."""
    words = re.split(r"\s*[|,]\s*", text.strip("[]{}()<>"))
    is_list = len(words) > 1 or text.startswith("{")
    return tuple(words) if is_list and all(re.fullmatch(r"[a-z0-9][\w.-]*", w) for w in words) else ()


def listed_choices(text: str) -> tuple[str, ...]:
    """Of a sentence such as `possible values: a, b` or `must be one of 'a', 'b'`."""
    lead = r"(?i)(?:(?:possible|valid|allowed) \w+(?: are)?|choices|choose from|one of)\s*:?\s*[\[({]?"
    item = r"""["'`]?[\w.+-]*\w["'`]?"""
    found = re.search(rf"{lead}({item}(?:(?:\s*[,|]\s*(?:or\s+)?|\s+or\s+){item})+)", text)
    found = found or re.search(r"[(\[<]([\w-]+(?:\|[\w-]+)+)[)\]>]", text)
    return tuple(word for word in re.findall(r"[\w.+-]+", found[1]) if word != "or") if found else ()


def form_of(text: str, options: Sequence[Parameter], *, bare_is_literal: bool) -> Form:
    return tuple(_items(pieces(text), options, bare_is_literal, True))


def _items(
    rest: list[str], options: Sequence[Parameter], bare_is_literal: bool, required: bool
) -> Iterator[str | Parameter]:
    while rest:
        piece = rest.pop(0)
        if piece == "|":
            return
        core = re.sub(r"\.{2,}$", "", piece)
        many = ".." in piece
        is_remark = core[:1] == "(" and "`" in core
        if is_remark or core in ("--", "[--]", "") or _OPTIONS.fullmatch(core.strip("[]<>.")):
            continue
        if choices := choices_in(core):
            yield Parameter("choice", required=required and core[0] != "[", many=many, choices=choices)
        elif core[0] in "[({" and core[-1] == _CLOSING[core[0]]:
            inner = pieces(core[1:-1].replace("|", " | "))
            items = list(_items(inner, options, bare_is_literal, required and core[0] != "["))
            for item in dict.fromkeys(items):
                yield attrs.evolve(item, many=True) if many and isinstance(item, Parameter) else item
        elif flag := re.match(FLAG, core):
            known = next((option for option in options if flag[0] in option.flags), None)
            follows = "=" not in core and bool(rest) and bool(re.match("[<{A-Z]", rest[0]))
            follows = follows and (known is None or known.arity > 0)
            option = known or option_of(f"{core} {rest[0]}" if follows else core, "")
            del rest[: int(follows)]
            if option and required:
                yield attrs.evolve(option, required=True, arity=max(option.arity, int("=" in core)))
        elif bare_is_literal and required and re.fullmatch(WORD, piece):
            yield piece
        elif re.search("[A-Za-z]", core):
            # Of `<name>[@<version>]` only the first part is needed, but `<key>=<value>` is one word.
            name = identifier(re.split(r"(?<=.)[\[|]", core)[0].replace("=", " equals "))
            yield Parameter(name, required=required, many=many, type=_TYPES.get(name, ""))


def options_in(text: str) -> Iterator[Parameter]:
    """Those that a usage line shows in brackets, which may be listed nowhere else."""
    for piece in pieces(text):
        if re.match(rf"\[{FLAG}", piece) and (option := option_of(piece[1:-1].replace("|-", ", -"), "")):
            yield option


def option_of(head: str, about: str) -> Parameter | None:
    """From a head such as `-n, --limit <N>`."""
    head = re.sub(r"\[no-\]|\[=[^\]]*\]", "", head)
    flags = long_first(re.findall(rf"(?<![\w<\[-]){FLAG}", head))
    if not flags:
        return None
    parts = re.split(rf"(?<![\w<\[-]){FLAG}", head)
    values = next((found for part in parts if (found := pieces(part.strip(" ,=|/:.")))), [])
    arity = len([value for value in values if not value.startswith("[")]) or len(values[:1])
    stated = re.search(r"\[(string|number|array)\]", about)
    placeholder = identifier(values[0]) if values else stated[1] if stated else ""
    choices = (choices_in(values[0]) if values else ()) or listed_choices(about)
    arity = arity or int(bool(stated) or "[choices:" in about)
    return Parameter(
        identifier(flags[0]),
        flags,
        required=bool(re.search(r"(?i)[\[(]required[\])]", about)),
        arity=arity,
        choices=choices if arity else (),
        type="path" if placeholder in ("file", "path", "filename") else _TYPES.get(placeholder, ""),
        about=about,
    )
