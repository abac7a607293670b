"""Reading one page of help: its usage lines, options, subcommands and examples."""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import attrs

from loopwalk.init.discover import usage
from loopwalk.init.discover.surface import Form, Parameter, identifier
from loopwalk.init.discover.usage import FLAG, WORD

_STYLING = re.compile(r"\x1b\[[\d;]*m|.\x08|[\u2500-\u257f]")
_USAGE = re.compile(r"(?i)\s*(?:[\w.-]+: (?=usage:))?(?:usage|synopsis)\b\s*:?|\s*or:")
_KNOWN_HEADING = re.compile(r"(?i)(\w+ ){0,3}(\w*commands|options|flags|examples?|arguments|description)")
_COMMANDS = re.compile(r"command|^(available )?(modes|actions)$")
_NO_COMMANDS = re.compile(r"(?i)option|flag|example|argument|environment|variable|alias|topic|description")
_GAP = re.compile(r"\s{2,}|\t|\s[-–—#:]\s|:\s|:$")
_NAMES = re.compile(
    rf"(?:[*-] )?({WORD}(?:(?:, ?|\s?\|\s?){WORD})*)(?: \(({WORD}(?:, ?{WORD})*)\))?(?: (.*))?"
)


class Listed(NamedTuple):
    """A subcommand, as the page of the command above it shows it."""

    name: str
    aliases: tuple[str, ...] = ()
    arguments: str | None = None  # as in a usage line
    summary: str = ""


@attrs.frozen
class Page:
    forms: tuple[Form, ...]  # what follows the subcommand's words
    options: tuple[Parameter, ...]
    listed: tuple[Listed, ...]
    aliases: tuple[str, ...]
    summary: str
    needs_command: bool  # every usage line has a further subcommand


class _Line(NamedTuple):
    heading: str
    indent: int
    text: str
    more: str  # the deeper lines that follow it


def plain(text: str) -> str:
    return _STYLING.sub("", text).replace("\r", "").expandtabs(8)


def first_sentence(text: str) -> str:
    paragraph = " ".join(text.strip().split("\n\n")[0].split())
    return re.split(r"(?<=\w\w)\.(?:\s|$)", paragraph)[0]


def program_pattern(name: str, root_page: str) -> str:
    """A regex for the tool's name as its help spells it, which need not be the name of its file."""
    names = ["[- ]".join(map(re.escape, name.split("-"))) + r"(?:\.\w+)?"]
    if own := re.search(
        r"(?im)^\s*usage:?\s+(?:\$ )?(?:(?:python[\d.]*|node) (?:-m )?)?([\w./-]+)", root_page
    ):
        names.append(re.escape(own[1]))
    return rf"(?:[$>%] )?(?:(?:python[\d.]*|node) (?:-m )?)?(?:\S*/)?(?:{'|'.join(names)})(?![\w-])"


def examples_in(text: str, program: str) -> list[tuple[str, ...]]:
    """The arguments of each line that calls the tool with real values."""
    found = []
    lines = ["", *re.sub(r"\\\n", " ", text).splitlines()]
    for above, line in pairwise(lines):
        call = re.match(rf"[\s\x08]*{program} (.*)", line)
        is_prose = line[:1].isalpha() and above[:1].isalpha() and not re.match(program, above)
        if (
            call
            and not is_prose
            and not re.search(r"(?<!\S)[\[<{(|>]|:$", re.sub(r"'[^']*'|\"[^\"]*\"", "x", call[1]))
        ):
            with suppress(ValueError):
                found.append(tuple(shlex.split(call[1], comments=True)))
    return found


def read_page(text: str, program: str, words: Sequence[str]) -> Page:
    lines = list(_lines(text))
    own = r"\s+".join([program, *(rf"{re.escape(word)}(?:\|\S+)?(?![\w-])" for word in words)])
    options = list(_options(lines))
    usages = list(_usages(lines, own, words))
    bracketed = [line.text for line in lines if "option" in line.heading and line.text.startswith("[-")]
    for arguments in (*(arguments for arguments, _ in usages), *bracketed):
        for new in usage.options_in(arguments):
            # A table may leave out the value that the usage line shows.
            options = [
                attrs.evolve(old, arity=old.arity or new.arity) if _is_among(new, [old]) else old
                for old in options
            ]
            options += [] if _is_among(new, options) else [new]
    commands = any(usage.takes_command(arguments) for arguments, _ in usages)
    listed = list(_listed(lines, own, False)) or list(_listed(lines, own, commands or not (words or usages)))
    # argparse has a line only for those subcommands that were given a summary.
    braces = (
        usage.choices_in(found[1])
        for arguments, _ in usages
        if (found := re.search(r"(\{\S+\}) \.\.\.$", arguments))
    )
    named = {name for each in listed for name in (each.name, *each.aliases)}
    listed += [Listed(name) for choices in braces for name in choices if name not in named]
    # A bare word is an argument in `add target...`, and a subcommand beside `logs <file>` or `logs clear`.
    firsts = {arguments.split()[0] for arguments, _ in usages if re.match(WORD, arguments)}
    marked = any(re.search(r"<\w|\b[A-Z]{2}", arguments) for arguments, _ in usages)
    literal = len(firsts) > 1 or marked
    forms = []
    for arguments, summary in usages:
        form = usage.form_of(arguments, options, bare_is_literal=literal)
        if form and isinstance(form[0], str) and usage.takes_command(form[0]):
            continue
        if form and isinstance(form[0], str):
            listed.append(Listed(form[0], (), arguments.partition(form[0])[2], summary))
        elif (
            (len(usages) > 1 or not words)
            and firsts
            and (either := usage.choices_in("".join(usage.pieces(arguments)[:1])))
        ):
            listed += [Listed(word, (), " ".join(usage.pieces(arguments)[1:]), summary) for word in either]
        elif not (listed and (usage.takes_command(arguments) or _offers(form, listed))):
            forms.append(_described(form, lines))
    aliases = re.search(rf"(?im)^\s*alias(?:es)?:\s+({WORD}(?:, *{WORD})*)$", text)
    return Page(
        tuple(dict.fromkeys(forms)),
        tuple(options),
        tuple(listed),
        tuple(name for name in re.findall(WORD, aliases[1]) if name not in words) if aliases else (),
        _summary(text, own),
        bool(listed) and not forms,
    )


def _is_among(option: Parameter, options: Sequence[Parameter]) -> bool:
    return any(flag in other.flags for other in options for flag in option.flags)


def _offers(form: Form, listed: Sequence[Listed]) -> bool:
    return any(isinstance(item, Parameter) and listed[0].name in item.choices for item in form)


def _lines(text: str) -> Iterator[_Line]:
    raw = [line.rstrip() for line in text.splitlines()]
    indents = [len(line) - len(line.lstrip()) for line in raw]
    heading = ""
    for at, line in enumerate(raw):
        content, below = line.strip(), raw[at + 1].strip() if at + 1 < len(raw) else ""
        if not content or re.fullmatch(r"[-=~]{3,}", content):
            heading = (
                "" if heading == "usage" and not content and not _USAGE.fullmatch(raw[at - 1]) else heading
            )
            continue
        if label := _USAGE.match(line):
            heading, content = "usage", line[label.end() :].strip()
        elif _is_heading(content, below, indents[at]):
            heading = content.strip("=#: ").lower()
            continue
        end = at + 1
        # An option's description may have several paragraphs.
        while end < len(raw) and (indents[end] > indents[at] if raw[end] else content.startswith("-")):
            if raw[end] and not raw[end - 1] and raw[end].lstrip().startswith("-"):
                break
            end += 1
        if content:
            yield _Line(heading, indents[at], content, " ".join(" ".join(raw[at + 1 : end]).split()))


def _is_heading(content: str, below: str, indent: int) -> bool:
    if re.fullmatch(r"[-=~]{3,}", below) or re.match(r"(=+|#+) \w", content):
        return True
    if _KNOWN_HEADING.fullmatch(content.rstrip(":")) and indent <= 2 and "  " not in content:
        return content[0].isupper() or content.endswith(":")
    is_label = content.endswith(":") and content[0].isupper()
    return indent == 0 and (is_label or bool(re.fullmatch(r"[A-Z][A-Z &]+", content)))


def _split(line: _Line) -> tuple[str, str]:
    head, *rest = _GAP.split(line.text, maxsplit=1)
    return head.strip(), " ".join([*rest, line.more]).strip()


def _unstacked(lines: Sequence[_Line]) -> Iterator[_Line]:
    """A manual may put each spelling of an option on a line of its own, above one description."""
    above = ""
    for line in lines:
        is_head = re.fullmatch(rf"{FLAG}(?:[ =]\S+)?:", line.text)
        if is_head and not line.more:
            above += f"{line.text[:-1]}, "
            continue
        yield line._replace(text=above + line.text) if is_head else line
        above = ""


def _options(lines: Sequence[_Line]) -> Iterator[Parameter]:
    seen: list[Parameter] = []
    for line in _unstacked(lines):
        if not re.match(FLAG, line.text) or "example" in line.heading:
            continue
        head, about = _split(line._replace(text=re.sub(rf"^({FLAG},?)\s+(?=-)", r"\1 ", line.text)))
        is_prose = len(re.findall(r"(?<!\S)[a-z]+(?!\S)", head)) > 2 or head.endswith(".")
        if not is_prose and (option := usage.option_of(head, about)) and not _is_among(option, seen):
            seen.append(option)
            yield option


def _usages(lines: Sequence[_Line], own: str, words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The arguments of each usage line, and any summary beside them."""
    opening = True  # a page may start with usage lines under no heading
    for line in lines:
        start = re.match(own, line.text)
        if not start and words and line.heading == "usage":
            start = re.match(
                rf"(?:{re.escape(' '.join(words[:-1]))} )?{re.escape(words[-1])}(?![\w-])", line.text
            )
        opening = opening and bool(start)
        if start and (opening or line.heading == "usage"):
            rest = line.text[start.end() :]
            if not re.match(r"\s*(?:[-–—:]\s|v?\d+\.\d|is\b)", rest):
                arguments, *summary = re.split(
                    r"\s{2,}|\s#\s", rest.strip() if rest[:2] != "  " else rest, maxsplit=1
                )
                wrapped = re.split(rf"(?<!\S){own}|\bor:", line.more)[0]
                if (
                    summary
                    or re.match("[A-Z][a-z]", wrapped)
                    or not (wrapped[:1] in "[{<" or _is_usage(wrapped, 3))
                ):
                    wrapped = ""
                for alternative in usage.alternatives(f"{arguments} {wrapped}".strip()):
                    yield alternative, "".join(summary).strip()


def _listed(lines: Sequence[_Line], own: str, expected: bool) -> Iterator[Listed]:
    """With `expected`, a table under any heading may list subcommands."""
    deepest: dict[str, int] = {}  # for each heading, the indent of its entries
    in_braces: tuple[str, ...] = ()
    for line in lines:
        if "positional" in line.heading and line.text.startswith("{") and line.more:
            in_braces = usage.choices_in(line.text) if "  " not in line.text else ()
            continue
        head, summary = _split(line)
        titled = _COMMANDS.search(line.heading) and not re.search("option|flag|example", line.heading)
        untitled = expected and not _NO_COMMANDS.search(line.heading) and line.indent > 0 and bool(summary)
        if not (titled or untitled or head.split(" ")[0] in in_braces):
            continue
        if line.indent > deepest.get(line.heading, line.indent):
            continue
        named = re.match(rf"{own}\s+", head)
        if (
            titled
            and not summary
            and re.fullmatch(rf"(?:{WORD}, *)+{WORD},?|{WORD},", head)
            and (head.count(",") > 2 or head.endswith(",") or line.heading in deepest)
        ):
            deepest[line.heading] = line.indent
            yield from map(Listed, re.findall(WORD, head))
        elif (entry := _NAMES.fullmatch(head[named.end() if named else 0 :])) and _is_usage(entry[3] or ""):
            if (line.heading == "usage" and named) or not (
                line.indent or named or summary or head[0] in "*-"
            ):
                continue
            deepest[line.heading] = line.indent
            stated = re.search(r"\[alias(?:es)?: ([^\]]+)\]", summary)
            name, *aliases = re.findall(WORD, f"{entry[1]} {entry[2] or ''} {stated[1] if stated else ''}")
            yield Listed(name, tuple(aliases), entry[3], first_sentence(summary))


def _is_usage(text: str, most_bare: int = 1) -> bool:
    """As opposed to the rest of a sentence."""
    return (
        len([piece for piece in usage.pieces(text) if re.fullmatch(r"[A-Z]?[a-z]+[.,]?", piece)]) <= most_bare
    )


def _described(form: Form, lines: Sequence[_Line]) -> Form:
    """With what a table of arguments says of each."""
    table = {
        identifier(head): about
        for head, about in (_split(line) for line in lines if re.search("argument|positional", line.heading))
    }
    return tuple(
        attrs.evolve(
            item, about=table[item.name], choices=item.choices or usage.listed_choices(table[item.name])
        )
        if isinstance(item, Parameter) and not item.flags and item.name in table
        else item
        for item in form
    )


def _summary(text: str, own: str) -> str:
    """The first sentence that is no usage line, table or banner with a version."""
    for paragraph in re.split(r"\n\s*\n", re.sub(r"(?im)^description:?$", "", text).strip())[:2]:
        content = paragraph.strip()
        if not (_USAGE.match(content) or re.match(rf"{own}|-|.*:\n|\S+ v?\d+\.\d", content)):
            return first_sentence(re.sub(r"\S+://\S+", "", content))
    return ""
