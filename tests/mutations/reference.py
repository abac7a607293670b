"""What a file means, asked of the parsers directly and with none of the product's code."""

import json
import re
import tomllib
from typing import Any

from markdown_it import MarkdownIt
from ruamel.yaml import YAML, YAMLError

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_FRONT = re.compile(r"--- *\r?\n(.*?)^--- *(?:\r?\n|\Z)", re.DOTALL | re.MULTILINE)


def read(path: str, content: bytes) -> tuple[Any, list[str]]:
    """The data, and the HTML of each top-level block."""
    if path.endswith(".json"):
        return json.loads(content), []
    if path.endswith(".toml"):
        return tomllib.loads(content.decode()), []
    text = content.decode("utf-8-sig")
    if path.endswith(".yaml"):
        return _yaml(text), []
    front = _FRONT.match(text)
    return (_yaml(front[1]), _html(text[front.end() :])) if front else (None, _html(text))


def _yaml(text: str) -> Any:
    try:
        return YAML(typ="safe", pure=True).load(text)
    except YAMLError:
        return text.replace("\r\n", "\n")


def _html(text: str) -> list[str]:
    blocks: list[list[Any]] = []
    for token in PARSER.parse(text):
        if token.level == 0 and token.nesting >= 0:
            blocks.append([])
        blocks[-1].append(token)
        for child in token.children or ():
            if child.type == "softbreak":
                child.type, child.content = "text", " "
    rendered = (PARSER.renderer.render(block, PARSER.options, {}) for block in blocks)
    return [html.rstrip("\n").replace("[X] ", "[x] ") for html in rendered]


def without_additions(path: str, before: bytes, after: bytes) -> tuple[Any, list[str]]:
    """As `read` for `after`, less the keys, blocks and remarks that `before` does not have."""
    _, old = read(path, before)
    data, new = read(path, after)
    if isinstance(data, dict):
        data = {key: value for key, value in data.items() if not str(key).startswith("x_")}
    rest = (re.sub(r" \(ask Robin zq\w+\)", "", block) for block in new)
    return data, [block for block in old if block in rest]  # `in` consumes, so the order counts
