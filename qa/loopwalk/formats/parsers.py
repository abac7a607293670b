"""The real parsers, loaded on first use and safe to call from any thread."""

import functools
import json
import math
from typing import TYPE_CHECKING, Any

from loopwalk.documents.strict_json import MAX_DEPTH, strict_json

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_ALIAS_ALLOWANCE = 50_000  # nodes that aliases may add to a document


@functools.cache
def markdown_parser(*, inline: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    if not inline:
        parser.disable(["inline", "text_join"])
    parser.parse("*a*")  # rule chains compile on first use, which must not happen in two threads
    return parser


@functools.lru_cache(maxsize=256)
def as_json(syntax: str, text: str) -> str:
    """The data of `text`, spelled as JSON so that no caller can change what is cached."""
    try:
        return json.dumps(_plain(_LOADERS[syntax](text), 0))
    except RecursionError:
        raise ValueError(f"not valid {syntax.upper()}: nested too deeply") from None
    except Exception as error:  # odd YAML scalars surface as KeyError, TypeError and more
        raise ValueError(f"not valid {syntax.upper()}: {error}") from error


def yaml_tree(text: str) -> Any:
    """The root node, with the position of each node in `text`. None for an empty document."""
    return _yaml().compose(text)


def _yaml() -> Any:
    from ruamel.yaml import YAML

    reader = YAML(typ="safe", pure=True)  # holds parsing state, so it is never shared
    reader.Constructor = _yaml_constructor()
    reader.composer.warn_double_anchors = False
    return reader


@functools.cache
def _yaml_constructor() -> Any:
    from ruamel.yaml.constructor import SafeConstructor

    constructor: Any = type("TextConstructor", (SafeConstructor,), {})
    for name in ("timestamp", "binary", "value"):
        constructor.add_constructor(f"tag:yaml.org,2002:{name}", SafeConstructor.construct_scalar)
    return constructor


def _load_yaml(text: str) -> Any:
    reader = _yaml()
    root = reader.compose(text)
    if root is None:
        return None
    _refuse_runaway(root, len(text) + _ALIAS_ALLOWANCE)
    return reader.constructor.construct_document(root)


def _refuse_runaway(root: Any, allowance: int) -> None:
    """Walk the tree as if every alias were written out, before anything expands it."""
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        allowance -= 1
        if allowance < 0 or depth > MAX_DEPTH:
            raise ValueError("nesting or aliases run away")
        if node.id == "mapping":
            # The library skips its own check of duplicates in a mapping that has a merge key.
            _unique([((key.tag, key.value), None) for key, _ in node.value if key.id == "scalar"])
            pending += [(part, depth + 1) for pair in node.value for part in pair]
        elif node.id == "sequence":
            pending += [(item, depth + 1) for item in node.value]


def _load_json(text: str) -> Any:
    return strict_json(text, unique_keys=True, parse_float=float)  # 1e999 is well formed


def _load_toml(text: str) -> Any:
    import tomllib

    return tomllib.loads(text)


_LOADERS = {"json": _load_json, "yaml": _load_yaml, "toml": _load_toml}


def _unique(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    mapping = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"duplicate key {key[-1] if isinstance(key, tuple) else key!r}")
        mapping[key] = value
    return mapping


def _plain(value: Any, depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise ValueError("nested too deeply")
    if isinstance(value, dict):
        return _unique([(_key(key), _plain(item, depth + 1)) for key, item in value.items()])
    if isinstance(value, list | tuple):
        return [_plain(item, depth + 1) for item in value]
    if isinstance(value, set):
        return sorted(map(_key, value))
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value.isoformat() if hasattr(value, "isoformat") else value


def _key(key: Any) -> str:
    return key if isinstance(key, str) else json.dumps(key)
