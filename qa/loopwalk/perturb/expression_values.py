"""Expressions in a language that loopwalk does not know, such as SQL: made from the parts of examples."""

import re
from collections.abc import Iterator, Sequence
from random import Random

from loopwalk.model.value_forms import shifted
from loopwalk.perturb.ordinary_values import reworded

_TOKEN = re.compile(
    r"""(?P<string>'(?:''|[^'])*'|"[^"]*")|(?P<number>\d+(?:\.\d+)*(?!\w))|(?P<name>\w+(?:-[^\W\d]\w*)*)"""
    r"|(?P<operator>[<>=!~^]+)|(?P<other>\S)"
)
_MOST_STEPS = 9

Names = Sequence[Sequence[str]]  # the values of each other type


def varied(examples: Sequence[str], names: Names, word: str, random: Random) -> str:
    """An example, or two combined, with up to two other names or literals."""
    text = random.choice(examples)
    others = [example for example in examples if example != text]
    if others and random.random() < 0.5:
        text = random.choice([*_combined(text, random.choice(others))] or [text])
    for _ in range(random.randint(text in examples, 2)):
        choices = [(token, new) for token in _tokens(text) if (new := _others(token, names, word, random))]
        if choices:
            token, new = random.choice(choices)
            text = _replaced(token, random.choice(new))
    return text


def edge_expressions(ordinary: str) -> dict[str, str]:
    """By class. Those that need a literal or a name are left out where there is none."""
    tokens = _tokens(ordinary)
    last = {token.lastgroup: token for token in tokens}
    values = {"unclosed-quote": f"{ordinary} '", "unclosed-bracket": f"{ordinary} ("}
    if tokens[1:]:
        values["cut-short"] = ordinary[: tokens[-1].start()].rstrip()
    if name := last.get("name"):
        values["unknown-name"] = _replaced(name, f"{name[0]}_absent")
    if number := last.get("number"):
        numbers = {"zero": "0", "negative": "-1", "huge": "9" * 21}
        values |= {label: _replaced(number, new) for label, new in numbers.items()}
    if string := last.get("string"):
        quote = string[0][0]
        texts = {"empty-literal": "", "quotes": f"it{quote * 2}s", "non-latin": "Полив", "colon": "a:b;c?%"}
        values |= {label: _replaced(string, quote + new + quote) for label, new in texts.items()}
    return values


def _tokens(text: str) -> list[re.Match[str]]:
    return list(_TOKEN.finditer(text))


def _replaced(token: re.Match[str], new: str) -> str:
    return token.string[: token.start()] + new + token.string[token.end() :]


def _others(token: re.Match[str], names: Names, word: str, random: Random) -> list[str]:
    """A name becomes only another of its type, since any other word may be a keyword or name a package."""
    quote = token[0][0] if token.lastgroup == "string" else ""
    old = token[0][1:-1] if quote else token[0]
    new = [name for values in names if old in values for name in values]
    if token.lastgroup == "number":
        new.append(shifted(old, random.randint(1, _MOST_STEPS)) or old)
    elif quote and "/" not in old:  # a path or an address names something outside
        new.append(reworded(old, word))
    return [quote + text + quote for text in new if text != old]


def _combined(first: str, second: str) -> Iterator[str]:
    """The start of one with the end of the other, and the one with all that the other adds to their start."""
    heads, tails = _tokens(first), _tokens(second)
    crossed = (
        first[: head.start()] + second[tail.start() :]
        for head in heads
        for tail in tails
        if head[0].casefold() == tail[0].casefold() or head.lastgroup == tail.lastgroup == "operator"
    )
    yield from (text for text in dict.fromkeys(crossed) if text not in (first, second))
    pairs = enumerate(zip(heads, tails, strict=False))
    if shared := next((at for at, (head, tail) in pairs if head[0].casefold() != tail[0].casefold()), 0):
        yield first + second[tails[shared - 1].end() :]
