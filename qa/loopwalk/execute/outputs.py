"""Parsing what an engine printed, by the format that its target declares."""

import re
from collections.abc import Callable
from typing import Any

from loopwalk.documents.strict_json import strict_json

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))")


def without_escapes(text: str) -> str:
    return _ESCAPES.sub("", text) if "\x1b" in text else text


def _nothing(text: str) -> None:
    if text.strip():
        raise ValueError("it printed something")


PARSERS: dict[str, Callable[[str], Any]] = {
    "json": strict_json,
    "jsonl": lambda text: [strict_json(line) for line in text.split("\n") if line.strip()],
    "scalar": lambda text: text.removesuffix("\n"),
    "lines": lambda text: text.removesuffix("\n").split("\n") if text else [],
    "nul": lambda text: text.removesuffix("\0").split("\0") if text else [],
    "text": lambda text: text,
    "none": _nothing,
}
