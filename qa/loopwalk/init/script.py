"""Reading commands as people type them in a shell. No shell ever runs them."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from loopwalk.errors import InputError

_TOKEN = re.compile(
    r"""(?P<gap>(?:[^\S\n]|\\\n)+|(?<!\S)\#.*)
    |(?P<quiet>[12&]?>\s*/dev/null|[12]>&[12]|\|\|\s*true\b)
    |(?P<end>\n|&&|;)
    |<<-?\s*(?P<mark>['"]?)(?P<heredoc>\w+)(?P=mark)
    |(?P<redirect>>>?)
    |(?P<capture>[A-Za-z_]\w*)=(?P<around>"?)\$\((?P<inner>(?:'[^']*'|"(?:[^"\\]|\\.)*"|[^()'"\n])*)\)(?P=around)
    |(?P<word>(?:'[^']*'|"(?:[^"\\]|\\[\s\S])*"|\\.|[^\s'"\\|&;<>()`])+)""",
    re.VERBOSE,
)
_PIECE = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^'"\\]+)""", re.DOTALL)
_VARIABLE = re.compile(r"""\\([$"\\`\n])|\$\{(\w+)\}|\$([A-Za-z_]\w*)|(\$\(|`)""")
_NO_SHELL = "no shell runs these commands"
_SYNTAX_ERRORS = {
    **dict.fromkeys("'\"", "a quote is never closed. Close it."),
    "|": f"{_NO_SHELL}, so there are no pipes. Leave it out: loopwalk reads the whole answer.",
    "<": "a tool's input is closed. Write the file first, and give its name as an argument.",
    "&": "nothing can run in the background. Leave the & out.",
    **dict.fromkeys(
        "()`", f"{_NO_SHELL}. Quote the text, or keep an id with NAME=$(tool ...) on its own line."
    ),
}


class ScriptLine(NamedTuple):
    """One command. Its words still have their quotes, since variables get their values as it runs."""

    place: str
    words: tuple[str, ...]
    capture: str = ""  # the variable that keeps the id it announces
    redirect: tuple[str, str] | None = None  # `>` or `>>`, and the file
    heredoc: str | None = None


def parse(text: str, source: str) -> list[ScriptLine]:
    """Raises InputError for what only a shell could do."""
    text = re.sub("\r\n?", "\n", text)
    if "\0" in text:
        raise InputError(f"{source}: holds NUL bytes, as UTF-16 without a BOM does. Save the file as UTF-8.")
    return list(_lines(_commands_only(text) + "\n", source, first=1))


def _commands_only(text: str) -> str:
    """In a pasted terminal session, what follows no prompt is output. Line numbers are kept."""
    session = re.search(r"^[ \t]*\$\s", text.partition("<<")[0], re.MULTILINE)
    kept, continued, closing = [], False, ""
    for line in text.split("\n"):
        if closing:
            kept.append(line.removeprefix("> ") if session else line)
            closing = "" if kept[-1].strip() == closing else closing
            continue
        prompt = re.match(r"\s*\$\s", line)
        wanted = (prompt or continued or not session) and not line.startswith("```")
        kept.append(line[prompt.end() if prompt else 0 :] if wanted else "")
        continued = kept[-1].endswith("\\")
        closing = found[1] if (found := re.search(r"<<-?\s*['\"]?(\w+)", kept[-1])) else ""
    return "\n".join(kept)


def _lines(text: str, source: str, first: int) -> Iterator[ScriptLine]:
    at, line, closing = 0, ScriptLine("", ()), ""
    while at < len(text):
        number = first + text.count("\n", 0, at)
        place = f"{source}:{number}"
        if not (token := _TOKEN.match(text, at)):
            raise InputError(
                f"{place}: {_SYNTAX_ERRORS.get(text[at], f'cannot read {text[at]!r}. Quote it.')}"
            )
        at = token.end()
        if token["word"]:
            line = _with_word(line, token["word"], place)
        elif token["redirect"]:
            line = line._replace(redirect=(token["redirect"], ""))
        elif token["heredoc"]:
            closing = token["heredoc"]
        elif token["capture"]:
            inner = list(_lines(token["inner"] + "\n", source, number))
            if len(inner) != 1 or line.words:
                raise InputError(f"{place}: put NAME=$(...) on its own line, with one command in it.")
            line = inner[0]._replace(capture=token["capture"])
        elif token["end"]:
            if closing:
                if not (body := re.compile(rf"(.*?)^\s*{closing}[ \t]*$", re.S | re.M).match(text, at)):
                    raise InputError(f"{place}: no line says {closing} to end this text. Add one.")
                at, line = body.end(), line._replace(heredoc=body[1])
            if line.redirect and not (line.redirect[1] and line.words):
                raise InputError(f"{place}: to write a file, say echo TEXT > FILE.")
            if line.words:
                yield line
            line, closing = ScriptLine("", ()), ""


def _with_word(line: ScriptLine, word: str, place: str) -> ScriptLine:
    if word[0] in "“‘„" or (word[0] in "–—" and word[1:2].isalpha()):
        raise InputError(f"{place}: {word} starts with a typographic quote or dash. Use a plain one.")
    if line.redirect and not line.redirect[1]:
        return line._replace(redirect=(line.redirect[0], word))
    return line._replace(place=line.place or place, words=(*line.words, word))


def expand(word: str, value_of: Callable[[str], str]) -> str:
    """A word without its quotes, and with its variables filled in. Raises ValueError."""

    def filled(found: re.Match[str]) -> str:
        if found[4]:
            raise ValueError(_SYNTAX_ERRORS["("])
        return found[1].strip("\n") if found[1] else value_of(found[2] or found[3])

    word = re.sub(r"^(\w+=)?~(?=/|$)", r"\1${HOME}", word)
    return "".join(
        single or escaped or _VARIABLE.sub(filled, double or bare)
        for single, double, escaped, bare in _PIECE.findall(word)
    )
