"""The `{slot}` templates of targets and settings."""

import re
from collections.abc import Mapping
from typing import Any

_SLOT = re.compile(r"(?<!\\p)\{([A-Za-z_][\w-]*)(!*)\}")


def fill(template: str, slots: Mapping[str, str], escape: Any = str) -> str:
    """Put values in for the slots that are known, and `{word}` for `{word!}`. Other braces stay."""

    if "{" not in template:
        return template

    def filled(found: re.Match[str]) -> str:
        name, marks = found.groups()
        if marks:
            return f"{{{name}{marks[1:]}}}"
        return str(escape(slots[name])) if name in slots else found[0]

    return _SLOT.sub(filled, template)


def literal(text: str) -> str:
    """The template that gives this text, whatever braces it has."""
    return _SLOT.sub(r"{\1\2!}", text)


def slots_in(template: str) -> list[str]:
    return [name for name, marks in _SLOT.findall(template) if not marks]
