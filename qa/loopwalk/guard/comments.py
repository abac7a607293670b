"""Reading JSON that has comments, and carrying them over to a rewritten copy."""

import difflib
import json
import re
from collections import defaultdict
from typing import NamedTuple

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = r"(?P<comment>//[^\r\n]*|/\*.*?\*/)"
_STRING_OR_COMMENT = re.compile(f"{_STRING}|{_COMMENT}", re.DOTALL)
_TOKEN = re.compile(rf"{_STRING}|{_COMMENT}|[\[\]{{}}]|[\w.+-]+", re.DOTALL)


class _Token(NamedTuple):
    key: tuple[int, str]  # its depth and its value, so that like brackets are told apart
    line: int


class _Comment(NamedTuple):
    text: str
    tokens_before: int
    trailing: bool  # it shares a line with the token before it


def without_comments(text: str) -> str:
    """Comments become spaces, so that an error still names the right line."""
    return _STRING_OR_COMMENT.sub(lambda m: re.sub(r"\S", " ", m[0]) if m["comment"] else m[0], text)


def comments_in(text: str) -> list[str]:
    return [found[0] for found in _STRING_OR_COMMENT.finditer(text) if found["comment"]]


def with_comments_of(old: str, new: str) -> str:
    """`new`, with each comment of `old` beside the same value, or the nearest one that remains."""
    old_tokens, comments = _scan(old.replace("\r\n", "\n"))
    if not comments:
        return new
    new_tokens, lines = _scan(new)[0], new.removesuffix("\n").split("\n")
    old_keys, new_keys = ([token.key for token in tokens] for tokens in (old_tokens, new_tokens))
    blocks = difflib.SequenceMatcher(None, old_keys, new_keys, autojunk=False).get_matching_blocks()
    line_of = {a + step: new_tokens[b + step].line for a, b, size in blocks for step in range(size)}
    above: defaultdict[int, list[str]] = defaultdict(list)
    beside: dict[int, str] = {}
    for text, position, trailing in comments:
        if trailing and position - 1 in line_of and line_of[position - 1] not in beside:
            beside[line_of[position - 1]] = f" {text}"
        else:
            later = (line for index, line in line_of.items() if index >= position)
            above[next(later, len(lines))].append(text)
    result = []
    for number, line in enumerate(lines):
        indent = line.removesuffix(line.lstrip())
        result += [*(indent + text for text in above[number]), line + beside.get(number, "")]
    return "\n".join([*result, *above[len(lines)], ""])


def _scan(text: str) -> tuple[list[_Token], list[_Comment]]:
    tokens: list[_Token] = []
    comments = []
    depth = line = position = 0
    for found in _TOKEN.finditer(text):
        line += text.count("\n", position, found.start())
        word, position = found[0], found.start()
        if found["comment"]:
            comments.append(_Comment(word, len(tokens), bool(tokens) and tokens[-1].line == line))
        else:
            depth += (word in "[{") - (word in "]}")
            tokens.append(_Token((depth, json.loads(word) if word[0] == '"' else word), line))
    return tokens, comments
