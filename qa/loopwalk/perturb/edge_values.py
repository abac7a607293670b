"""Edge-case values for each type of argument, by class. None leaves the argument out."""

from loopwalk.model.commands import SlotType

STEM = "Okra"  # a plain word first, so that a value which was cut short can be told from one that is missing

_FRAGMENTS = {
    "replacement": "$& $1 $$ %s {0}",
    "quotes": 'say "hi", it\'s',
    "colon": "tip: a #b",
    "pipe": "a | b",
    "backslash": "C:\\new\\1",
    "brackets": "(c) [d] <e> *f*",
    "non-latin": "café Полив 水",
}
_WHOLE_NAMES: dict[str, str | None] = {
    "digit-leading": "4 trays",
    "non-latin-only": "Полив",
    "number-like": "007",
    "null-like": "null",
    "long": f"{STEM} {'long ' * 60}end",
    "empty": "",
    "omitted": None,
}
_BY_KIND: dict[str, dict[str, str | None]] = {
    "name": _WHOLE_NAMES,
    "text": {"newline": f"{STEM} first\nYam second", "padded": f" {STEM} pod ", **_WHOLE_NAMES},
    "number": {"zero": "0", "negative": "-1", "not-a-number": "many", "huge": "1e21", "omitted": None},
    "choice": {"unlisted": "none-of-these", "omitted": None},
    "path": {"absent": "no/such/file.md", "folder": ".", "omitted": None},
    "json": {
        "string": '"abc"',
        "number": "7",
        "null": "null",
        "list-of-numbers": "[2026]",
        "list-of-nulls": "[null]",
        "empty-object": "{}",
        "malformed": "{",
        "omitted": None,
    },
}


def fragments(kind: SlotType, words: tuple[str, ...]) -> dict[str, str]:
    """Parts that can share one value, which is split only if it shows something."""
    if kind.kind not in ("text", "name"):
        return {}
    parts = _FRAGMENTS | ({"engine-words": " and ".join(words[:8])} if words else {})
    return {name: part for name, part in parts.items() if name not in kind.never}


def joined(parts: list[str]) -> str:
    return " ".join([STEM, *parts, "end"])


def whole_values(kind: SlotType, ordinary: str) -> dict[str, str | None]:
    """`ordinary` is a value that works."""
    values = _BY_KIND.get(kind.kind) or {
        "absent": kind.absent or (str(int(ordinary) + 70) if ordinary.isdecimal() else f"{ordinary}77"),
        "padded": f"0{ordinary}",
        "decimal": f"{ordinary}.7",
        "zero": "0",
        "pattern": "(.*",
        "omitted": None,
    }
    values = values | ({"absent": kind.absent} if kind.absent else {})
    if kind.kind == "choice":
        values = {f"choice {example}": example for example in kind.examples[:6]} | values
    return {name: value for name, value in values.items() if name not in kind.never and value != ordinary}
