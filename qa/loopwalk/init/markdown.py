"""Taking commands from the shell blocks of a document, which was written for people and is not trusted."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from loopwalk.init.script import ScriptLine, is_assignment, scan, with_plain_newlines
from loopwalk.init.tool import Tool
from loopwalk.model.result import WORKSPACE

SUFFIXES = (".md", ".markdown", ".mdx", ".mkd")
_SHELLS = frozenset(["sh", "bash", "zsh", "shell", "console", "shell-session", "shellsession", "terminal"])
_UNLABELLED = ("", "text", "txt")
# All that a document may run beside the tool. A list of what is forbidden would miss an installer.
_PREPARING = frozenset(["cd", "export", "mkdir", "touch", "cp", "mv", "rm", "rmdir", "ln", "chmod", "tee"])
_PRINTING = frozenset(["echo", "printf", "cat", "seq", "sort", "head", "tail", "grep", "cut", "tr", "jq"])
_LOCAL_GIT = frozenset(["init", "add", "commit", "config", "checkout", "switch", "branch", "tag", "rm", "mv"])
_OPENERS = frozenset(["if", "for", "while", "until", "case", "function"])
_CLOSERS = frozenset(["fi", "done", "esac", "}"])
_INSTALLS = frozenset(["install", "i", "reinstall", "uninstall", "upgrade", "update"])
_MACHINE_WIDE = frozenset(["-g", "--global", "--user", "--system", "self"])
_PLACEHOLDER = re.compile(r"""\[[-A-Za-z<].*|[^'"]*(?:\.\.\.|…)\]?|(?:\S*=)?["']<[\w -]+>["']|\{\w+\}""")


def parse_markdown(text: str, source: str, tool: Tool) -> list[ScriptLine]:
    """Every line is optional, and one that is not to be run has a `problem`."""
    lines: list[ScriptLine] = []
    waiting: list[ScriptLine] = []  # blocks that prepare files count only if the tool is used after them
    for language, first, content in _blocks(with_plain_newlines(text, source)):
        if language not in _SHELLS and language not in _UNLABELLED:
            continue
        block = list(_checked(scan(content, source, first, lambda line: _is_command(line, tool)), tool))
        if any(tool.is_in(line) for line in block):
            lines += [*waiting, *block]
            waiting = []
        elif language in _SHELLS and not any(line.problem for line in block):
            waiting += block
    return [line._replace(optional=True) for line in lines if line.problem or not _only_prints(line, tool)]


def _blocks(text: str) -> Iterator[tuple[str, int, str]]:
    """The language, the first line's number and the text of each."""
    from markdown_it import MarkdownIt

    for token in MarkdownIt("commonmark").parse(text):
        if token.type in ("fence", "code_block") and token.map:
            language = re.findall(r"[\w-]+|$", token.info.lower())[0]
            yield language, token.map[0] + (2 if token.type == "fence" else 1), token.content


def _is_command(line: str, tool: Tool) -> bool:
    words = line.split()
    if not words or tool.arguments(words) is not None or is_assignment(words[0]):
        return True
    known = (_PREPARING, _PRINTING, _OPENERS, _CLOSERS, ("git", "do", "then"))
    return any(words[0].rstrip(";") in names for names in known) or words[0].endswith("()")


def _checked(lines: Iterable[ScriptLine], tool: Tool) -> Iterator[ScriptLine]:
    depth = 0
    for line in lines:
        first = next((word for word in line.words if word not in ("do", "then", "else")), "")
        opens = first in _OPENERS or bool(line.problem and line.words[1:2] == ("{",))
        # The parts of a line that cannot be read are not told apart.
        closes = first in _CLOSERS or bool(line.problem and _CLOSERS & set(line.words[-1:]))
        if closes and not (opens or depth):
            continue  # pasted output
        if opens and not depth:
            yield line._replace(problem="it is shell syntax.")
        elif not depth:
            yield line._replace(problem=line.problem or _problem(line, tool))
        depth = max(0, depth + opens - closes)


def _problem(line: ScriptLine, tool: Tool) -> str:
    calls = [at for at, stage in enumerate(line.stages) if tool.arguments(stage.command) is not None]
    for stage in line.stages[: calls[-1] + 1] if calls else line.stages:
        words = stage.command
        if placeholder := next(filter(_PLACEHOLDER.fullmatch, stage.words), None):
            return f"{placeholder} is a placeholder."
        if (arguments := tool.arguments(words)) is not None:
            if _INSTALLS & set(arguments[:2]) and {*_MACHINE_WIDE, tool.name} & {
                word.partition("@")[0] for word in arguments
            }:
                return "it installs software."
        elif words and not _may_run(words):
            return f"`{' '.join(words[: 2 if words[0] == 'git' else 1])}` is not run from a document."
    return ""


def _may_run(words: Sequence[str]) -> bool:
    if words[0] == "git":
        return len(words) > 1 and words[1] in _LOCAL_GIT and "--system" not in words
    return words[0] in _PREPARING or words[0] in _PRINTING


def check_stays_inside(words: Sequence[str], folder: str) -> None:
    """Raises ValueError if another program is given a path outside the workspace. It may be uncontained."""
    for word in words[1:]:
        path = re.sub(r"^--[\w-]+=|^-[A-Za-z]+(?=[/.])", "", word)
        if not posixpath.normpath(posixpath.join(folder, path)).startswith(f"{WORKSPACE}/"):
            raise ValueError(f"{word} leads outside the workspace.")


def _only_prints(line: ScriptLine, tool: Tool) -> bool:
    """Such as `cat FILE`, which shows the reader a result."""
    return all(stage.command[:1] and stage.command[0] in _PRINTING for stage in line.stages) and not (
        line.stages[-1].redirect or line.capture or tool.is_in(line)
    )
