"""Reading commands as people type them in a shell. No shell ever runs them."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from loopwalk.errors import InputError

_WORD = r"""(?:'[^']*'|"(?:[^"\\]|\\[\s\S])*"|\\.|[^\s'"\\|&;<>()`])+"""
_TOKEN = re.compile(
    rf"""(?P<gap>(?:[^\S\n]|\\\n)+|(?<!\S)\#.*)
    |(?P<quiet>[12&]?>>?\s*/dev/null|<\s*/dev/null|[12]?>&[12]|2>>?[ \t]*{_WORD}|\|\|\s*true\b)
    |(?P<end>\n|&&|;)
    |(?P<pipe>\|(?!\|))
    |(?P<placeholder><[A-Za-z][^<>\n]*(?<!\s)>)
    |<<(?P<tabs>-?)[ \t]*(?P<mark>['"]?)(?P<escaped>\\?)(?P<heredoc>\w[\w.-]*)(?P=mark)
    |[1&]?(?P<redirect>>>?|<<<|<(?![<(]))
    |(?P<capture>[A-Za-z_]\w*)=(?P<around>"?)\$\((?P<inner>(?:'[^']*'|"(?:[^"\\]|\\.)*"|[^()'"\n])*)\)(?P=around)
    |(?P<word>{_WORD})""",
    re.VERBOSE,
)
_PIECE = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^'"\\]+)""", re.DOTALL)
_EXPANSION = r"\$\{(\w+)\}|\$([A-Za-z_]\w*)|(\$\(|`)"
_IN_WORD = re.compile(rf"""\\([$"\\`\n])|{_EXPANSION}""")
_IN_HEREDOC = re.compile(rf"\\([$\\`\n])|{_EXPANSION}")
_PROMPT = re.compile(r"^[ \t]*(?:(?:\(\S+\) )?(?:\S+@\S+|~\S*)? ?\$|[%❯])[^\S\n]", re.MULTILINE)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_NO_SHELL = "no shell runs these commands"
_SYNTAX_ERRORS = {
    **dict.fromkeys("'\"", "a quote is never closed. Close it."),
    "|": f"{_NO_SHELL}, so there is no ||. Give each command a line.",
    "<": f"{_NO_SHELL}. Give input with a pipe, < FILE, <<< TEXT or <<END.",
    "&": "nothing can run in the background. Leave the & out.",
    **dict.fromkeys(
        "()`", f"{_NO_SHELL}. Quote the text, or keep an id with NAME=$(tool ...) on its own line."
    ),
}


class Input(NamedTuple):
    operator: str  # `<` before a file, `<<<` before a word, and `<<` for a here-document
    text: str
    literal: bool = False  # a here-document whose mark is quoted


class ScriptLine(NamedTuple):
    """One command. Its words still have their quotes, since variables get their values as it runs."""

    place: str
    words: tuple[str, ...]
    capture: str = ""  # the variable that keeps the id it announces
    redirect: tuple[str, str] | None = None  # `>` or `>>`, and the file
    input: Input | None = None
    piped: tuple["ScriptLine", ...] = ()  # the rest of its pipeline
    problem: str = ""  # why it cannot be run
    optional: bool = False  # it comes from a document, so it is skipped if it cannot be run

    @property
    def stages(self) -> tuple["ScriptLine", ...]:
        return (self, *self.piped)

    @property
    def assignments(self) -> int:
        """How many words set variables before the command starts."""
        return next((at for at, word in enumerate(self.words) if not is_assignment(word)), len(self.words))

    @property
    def command(self) -> list[str]:
        """Enough of its words to tell the program by, before any variable has a value."""
        return [word.strip("'\"") for word in self.words[self.assignments :]]


def is_assignment(word: str) -> bool:
    return bool(_ASSIGNMENT.match(word))


def parse(text: str, source: str) -> list[ScriptLine]:
    """Raises InputError for what only a shell could do."""
    lines = []
    for line in scan(with_plain_newlines(text, source), source):
        if line.problem:
            raise InputError(f"{line.place}: {line.problem}")
        lines.append(line)
    return lines


def with_plain_newlines(text: str, source: str) -> str:
    if "\0" in text:
        raise InputError(f"{source}: holds NUL bytes, as UTF-16 without a BOM does. Save the file as UTF-8.")
    return re.sub("\r\n?", "\n", text)


def scan(
    text: str, source: str, first: int = 1, is_command: Callable[[str], bool] = lambda _: True
) -> Iterator[ScriptLine]:
    """A line that cannot be read has a `problem`. Where there are no prompts, `is_command` tells output."""
    return _lines(_commands_only(text, is_command) + "\n", source, first)


def _commands_only(text: str, is_command: Callable[[str], bool]) -> str:
    """In a pasted terminal session, what follows no prompt is output. Line numbers are kept."""
    session = _PROMPT.search(text.partition("<<")[0])
    kept: list[str] = []
    marks: list[str] = []
    quote, continued, wanted = "", False, True
    for line in text.split("\n"):
        if session and (marks or quote or continued):
            line = re.sub("^>(?: |$)", "", line)
        if marks and not (quote or continued):
            marks = marks[1:] if line.strip() == marks[0] else marks
            kept.append(line if wanted else "")
            continue
        shown = ""
        if not (quote or continued):
            prompt = _PROMPT.match(line)
            if (session and not prompt) or line.startswith("```"):
                kept.append("")
                continue
            line = line[prompt.end() if prompt else 0 :]
            # Of a line that may be output, only a word that could name a program is read.
            if not (wanted := bool(prompt) or is_command(line)):
                shown = found[0] if (found := re.match(r"[a-z.][\w./-]*(?= +\S)", line)) else ""
        line = line if quote else re.sub(r"(?<= \\)[ \t]+$", "", line)  # spaces that nobody can see
        kept.append(line if wanted else shown)
        quote, continued = _left_open(quote + line, marks)
        quote = quote if wanted else ""
    return "\n".join(kept)


def _left_open(line: str, marks: list[str]) -> tuple[str, bool]:
    """The quote that is still open, and whether the command goes on. Adds its here-documents to `marks`."""
    at, goes_on = 0, False
    while at < len(line):
        if not (token := _TOKEN.match(line, at)):
            if line[at] in "'\"":
                return line[at], False
            at, goes_on = at + 1, line[at:] == "\\"
            continue
        at = token.end()
        if token["heredoc"]:
            marks.append(token["heredoc"])
        if not token["gap"]:
            goes_on = token[0] in ("|", "&&") and not marks
    return "", goes_on


class _Token(NamedTuple):
    found: re.Match[str]
    number: int  # of its line


def _lines(text: str, source: str, number: int) -> Iterator[ScriptLine]:
    at, problem = 0, ""
    tokens: list[_Token] = []
    bodies: list[Input] = []
    while at < len(text):
        if not (found := _TOKEN.match(text, at)):
            problem = problem or _SYNTAX_ERRORS.get(text[at], f"cannot read {text[at]!r}. Quote it.")
            at += 1
            continue
        start, at = at, found.end()
        if found[0] == "\n":
            for token in [token.found for token in tokens if token.found["heredoc"]][len(bodies) :]:
                body, at = _heredoc(token, text, at)
                bodies.append(body or Input("<<", ""))
                if body is None:
                    problem = problem or f"no line says {token['heredoc']} to end this text. Add one."
            if problem or at >= len(text) or not (tokens and tokens[-1].found["pipe"]):
                yield from _line(tokens, bodies, source, tokens[0].number if tokens else number, problem)
                tokens, bodies, problem = [], [], ""
        elif not (found["gap"] or found["quiet"]):
            tokens.append(_Token(found, number))
        number += text.count("\n", start, at)


def _heredoc(token: re.Match[str], text: str, at: int) -> tuple[Input | None, int]:
    """Its text, and where the commands go on."""
    if not (end := re.compile(rf"^[ \t]*{re.escape(token['heredoc'])}[ \t]*\n", re.M).search(text, at)):
        return None, len(text)
    body = text[at : end.start()]
    body = re.sub(r"(?m)^\t+", "", body) if token["tabs"] else body
    return Input("<<", body, bool(token["mark"] or token["escaped"])), end.end()


def _line(
    tokens: Sequence[_Token], bodies: Sequence[Input], source: str, number: int, problem: str
) -> list[ScriptLine]:
    """The commands of one line. If one cannot be read, none is taken."""
    try:
        if not problem:
            return list(_pipelines(tokens, iter(bodies), source))
    except ValueError as error:
        problem = str(error)
    words = tuple(token.found["word"] for token in tokens if token.found["word"])
    return [ScriptLine(f"{source}:{number}", words, problem=problem)]


def _split(tokens: Sequence[_Token], separator: str) -> list[list[_Token]]:
    parts: list[list[_Token]] = [[]]
    for token in tokens:
        if token.found[separator]:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _pipelines(tokens: Sequence[_Token], bodies: Iterator[Input], source: str) -> Iterator[ScriptLine]:
    for part in filter(None, _split(tokens, "end")):
        place = f"{source}:{part[0].number}"
        if captures := [token.found for token in part if token.found["capture"]]:
            inner = list(_lines(captures[0]["inner"] + "\n", source, part[0].number))
            exported = len(part) == 2 and part[0].found[0] == "export"
            if len(inner) != 1 or not (len(part) == 1 or exported):
                raise ValueError("put NAME=$(...) on its own line, with one command in it.")
            yield inner[0]._replace(capture=captures[0]["capture"])
            if exported:
                yield ScriptLine(place, ("export", f"{captures[0]['capture']}=${captures[0]['capture']}"))
        else:
            first, *rest = (_command(stage, bodies, place) for stage in _split(part, "pipe"))
            yield first._replace(piped=tuple(rest))


def _command(tokens: Sequence[_Token], bodies: Iterator[Input], place: str) -> ScriptLine:
    line, pending = ScriptLine(place, ()), (token.found for token in tokens)
    for found in pending:
        if found["placeholder"]:
            raise ValueError(f"{found[0]} is a placeholder. Put a value there, or quote it.")
        if found["heredoc"]:
            line = line._replace(input=next(bodies))
        elif operator := found["redirect"]:
            if not (after := next(pending, None)) or not after["word"]:
                raise ValueError(f"put {'text' if operator == '<<<' else 'a file'} after the {operator}.")
            word = _plain(after["word"])
            is_output = operator[0] == ">"
            line = (
                line._replace(redirect=(operator, word))
                if is_output
                else line._replace(input=Input(operator, word))
            )
        else:
            line = line._replace(words=(*line.words, _plain(found["word"])))
    if not line.words:
        raise ValueError(
            "to write a file, say echo TEXT > FILE." if line.redirect else "a command is missing. Add it."
        )
    return line


def _plain(word: str) -> str:
    if word[0] in "“‘„" or (word[0] in "–—" and word[1:2].isalpha()):
        raise ValueError(f"{word} starts with a typographic quote or dash. Use a plain one.")
    return word


def expand(word: str, value_of: Callable[[str], str]) -> str:
    """A word without its quotes, and with its variables filled in. Raises ValueError."""
    word = re.sub(r"^(\w+=)?~(?=/|$)", r"\1${HOME}", word)
    return "".join(
        single or escaped or _filled(_IN_WORD, double or bare, value_of)
        for single, double, escaped, bare in _PIECE.findall(word)
    )


def expand_heredoc(body: Input, value_of: Callable[[str], str]) -> str:
    try:
        return body.text if body.literal else _filled(_IN_HEREDOC, body.text, value_of)
    except ValueError as error:
        raise ValueError(f"{error} To take a here-document as it is, quote its mark: <<'END'.") from None


def _filled(pattern: re.Pattern[str], text: str, value_of: Callable[[str], str]) -> str:
    def filled(found: re.Match[str]) -> str:
        if found[4]:
            raise ValueError(_SYNTAX_ERRORS["("])
        return found[1].strip("\n") if found[1] else value_of(found[2] or found[3])

    return pattern.sub(filled, text)
