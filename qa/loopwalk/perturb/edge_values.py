"""Edge-case values for each type of argument, by class. None leaves the argument out."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from loopwalk.model.commands import SlotType
from loopwalk.perturb.expression_values import edge_expressions
from loopwalk.perturb.form_edges import form_edges
from loopwalk.perturb.ordinary_values import FORMS, examples_of, pair_in, usual_value

STEM = "Okra"  # a plain word first, so that a value which was cut short can be told from one that is missing

_FRAGMENTS = {
    "replacement": "$& $1 $$ %s {0}",
    "quotes": 'say "hi", it\'s',
    "colon": "tip: a #b",
    "pipe": "a | b",
    "backslash": "C:\\new\\1",
    "brackets": "(c) [d] <e> *f*",
    "non-latin": "café Полив 水",
    "double-backslash": "\\\\box",
    "control": "a\tb\x01c",
    "separators": "a, b; c",
}
# For a pattern that forbids spaces, or some characters of a class. The first that fits is used.
_SPACELESS = {
    "replacement": ("$&$1$$%s{0}", "$1", "%s", "{0}"),
    "quotes": ('"hi"it\'s', '"', "'"),
    "colon": ("tip:a#b", ":", "#"),
    "pipe": ("|",),
    "backslash": ("\\new\\1", "\\"),
    "brackets": ("(c)[d]<e>*f*", "[d]", "(c)", "<e>", "*f*"),
    "non-latin": ("caféПолив水", "é"),
    "double-backslash": (),
    "control": ("\x01",),
    "separators": ("a,b;c", ",", ";"),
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
_NONE: dict[str, str | None] = {"empty": "", "omitted": None}


class Mixture(NamedTuple):
    """Parts that can share one value, which is split only if it shows something."""

    parts: dict[str, str]  # by class
    start: str = STEM
    glue: str = " "
    end: str = "end"

    def value(self, classes: Collection[str]) -> str:
        chosen = (part for name, part in self.parts.items() if name in classes)
        return self.glue.join([self.start, *chosen, self.end])


def mixtures(kind: SlotType, words: tuple[str, ...], ordinary: str) -> list[Mixture]:
    """What fits the type's pattern is kept apart from what does not, since claims are judged only on that."""
    pair = pair_in(ordinary) if kind.kind == "key-value" else None
    if kind.kind not in ("text", "name") and not pair:
        return []
    spellings = {name: (part, *_SPACELESS[name]) for name, part in _FRAGMENTS.items()}
    if words:
        spellings["engine-words"] = (" and ".join(words[:8]), "-".join(words[:8]), words[0])
    spellings = {name: parts for name, parts in spellings.items() if name not in kind.never}
    key = "".join(pair[:2]) if pair else ""
    usual = Mixture({name: parts[0] for name, parts in spellings.items()}, key + STEM)
    # An ordinary value has what the pattern asks of the start and the end, such as a sigil or lower case.
    frames = (usual, Mixture({}, key + STEM, ""), Mixture({}, ordinary, "", ordinary[-1:]))
    inside = max((_fitted(frame, spellings, kind) for frame in frames), key=lambda found: len(found.parts))
    together = kind.fits(inside.value(inside.parts))
    singly = [inside._replace(parts={name: part}) for name, part in inside.parts.items()]
    outside = {name: part for name, part in usual.parts.items() if not kind.fits(usual.value([name]))}
    found = (*([inside] if together else singly), usual._replace(parts=outside))
    return [mixture for mixture in found if mixture.parts]


def _fitted(frame: Mixture, spellings: Mapping[str, tuple[str, ...]], kind: SlotType) -> Mixture:
    """With the first spelling of each class that fits."""

    def fitting(parts: tuple[str, ...]) -> str:
        return next((part for part in parts if kind.fits(frame._replace(parts={"": part}).value([""]))), "")

    return frame._replace(parts={name: part for name, parts in spellings.items() if (part := fitting(parts))})


def whole_values(kind: SlotType, ordinary: str) -> dict[str, str | None]:
    """`ordinary` is a value that works."""
    values = _of_kind(kind, ordinary) | ({"absent": kind.absent} if kind.absent else {})
    if kind.kind == "choice":
        values = {f"choice {example}": example for example in kind.examples[:6]} | values
    return {name: value for name, value in values.items() if name not in kind.never and value != ordinary}


def classes_of(kind: SlotType, words: tuple[str, ...]) -> set[str]:
    ordinary = next(iter(examples_of(kind)), "1")
    mixed = (name for mixture in mixtures(kind, words, ordinary) for name in mixture.parts)
    return {*mixed, *whole_values(kind, ordinary).keys()}


def _of_kind(kind: SlotType, ordinary: str) -> dict[str, str | None]:
    if kind.kind in ("text", "name"):
        return {name: _fitting(kind, name, value, ordinary) for name, value in _BY_KIND[kind.kind].items()}
    if form := FORMS.get(kind.kind):
        return {**form_edges(form, ordinary, *kind.examples, usual_value(form)), **_NONE}
    if kind.kind == "expression":
        return {**edge_expressions(ordinary), **_NONE}
    if kind.kind == "key-value":
        key, separator, value = pair_in(ordinary) or (ordinary, "=", STEM)
        return {
            "second-separator": f"{key}{separator}{value}{separator}{value}",
            "empty-key": separator + value,
            "empty-value": key + separator,
            "no-separator": key,
            **_NONE,
        }
    return _BY_KIND.get(kind.kind) or {
        "absent": kind.absent or (str(int(ordinary) + 70) if ordinary.isdecimal() else f"{ordinary}77"),
        "padded": f"0{ordinary}",
        "decimal": f"{ordinary}.7",
        "zero": "0",
        "pattern": "(.*",
        "omitted": None,
    }


def _fitting(kind: SlotType, name: str, value: str | None, ordinary: str) -> str | None:
    """Another value of the class, if that fits the pattern and the usual one does not."""
    if not value or name == "padded":
        return value
    like_ordinary = {"long": ordinary + ordinary[-1:] * 300, "digit-leading": f"4{ordinary}"}
    return next(filter(kind.fits, (value, value.replace(" ", ""), like_ordinary.get(name, value))), value)
