"""Finding the ids in an answer, and selectors that would find them again."""

import re
from collections.abc import Iterator, Sequence

from loopwalk.init.recorded_call import RecordedCall
from loopwalk.model.comparisons import leaves
from loopwalk.model.filters import as_text
from loopwalk.model.selectors import select

UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
TOKEN = re.compile(r"\w+(?:-\w+)*")
_ID_KEY = re.compile(r"(?:\w*_)?(?:id|uuid|uid)|\w*[a-z]Id|ID|key|slug|number|sha|hash")
_NOT_IDS = re.compile(r"\d{4}-\d\d-\d\d\S*|\d+:\d\d\S*|\S*/\S*|\d+\.\d+\S*|\b\d+ ?(?:ms|s|%)(?!\w)")
# "3 files" and "1 of 2" are counts; "note 3 added" is an id.
_COUNTED = re.compile(r" +(?!added|created|saved|opened|is\b|was\b|has\b|in\b|to\b|for\b|with\b|at\b)[a-z]")


def json_path(path: Sequence[str | int], *, general: bool = False) -> str:
    def part(key: str | int) -> str:
        if isinstance(key, int):
            return "[*]" if general else f"[{key}]"
        escaped = key.replace("\\", "\\\\").replace("'", "\\u0027").replace("\n", "\\n")
        return f".{key}" if re.fullmatch(r"[A-Za-z_]\w*", key) else f"['{escaped}']"

    return "$" + "".join(map(part, path))


def escape_regex(text: str) -> str:
    """A regex for this text that can stand between a selector's quotes."""
    return re.sub(r"\\([ #&~-])", r"\1", re.escape(text)).replace("'", r"\x27").replace("\\\t", r"\t")


def is_opaque(word: str) -> bool:
    """Whether a word looks generated, as a hash does, so that the user must have copied it from an answer."""
    return bool(re.fullmatch(r"(?=.*\d)[\w-]{6,}", word)) and not _NOT_IDS.fullmatch(word)


def id_regex(value: str) -> str:
    """A regex for ids of the same form as this one."""
    if value.isdecimal() and len(value) < 6:
        return r"\d+"
    if re.fullmatch(UUID, value):
        return "[0-9a-f-]{36}"
    if re.fullmatch("[0-9a-f]{6,}", value):
        return f"[0-9a-f]{{{len(value)},}}"
    if found := re.fullmatch(r"([A-Za-z]+[-_]?)\d{1,5}", value):
        return found[1] + r"\d+"
    if found := re.fullmatch(r"([A-Za-z]+[-_])\w+", value):
        return found[1] + r"[\w-]+"
    return rf"[\w-]{{{len(value)},}}"


def announced(call: RecordedCall) -> list[str]:
    """What looks like an id in an answer and was not among its arguments, the likeliest first."""
    typed = {token.lower() for word in call.argv for token in (word, *TOKEN.findall(word))}
    if call.data is not None:
        keyed = [
            (len(path), path[-1] != "id", as_text(value))
            for path, value in leaves(call.data)
            if path and _ID_KEY.fullmatch(str(path[-1])) and type(value) in (int, str) and value != ""
            if not any(isinstance(part, int) and part for part in path)
        ]
        found = [value for *_, value in sorted(keyed, key=lambda ranked: ranked[:2])]
        if found:
            return [value for value in found[:1] if value.lower() not in typed]
    text = _NOT_IDS.sub(" ", call.stdout if call.stdout.strip() else call.stderr)
    tokens = [
        token[0]
        for token in TOKEN.finditer(text)
        if re.search(r"\d", token[0]) and not (token[0].isdecimal() and _COUNTED.match(text, token.end()))
    ]
    return [token for token in dict.fromkeys(tokens) if token.lower() not in typed]


def varying(call: RecordedCall, again: RecordedCall) -> list[str]:
    """Tokens that another run of the call did not print. A random id may have no digit in it."""
    repeated = set(TOKEN.findall(again.said))
    return [token for token in TOKEN.findall(_NOT_IDS.sub(" ", call.said)) if token not in repeated]


def selectors_for(call: RecordedCall, value: str) -> Iterator[str]:
    """Selectors that give `value` from this answer, the most specific first."""
    for selector in _candidates(call, value):
        if as_text(select(selector, call.roots())) == value:
            yield selector


def _candidates(call: RecordedCall, value: str) -> Iterator[str]:
    found = [path for path, leaf in leaves(call.data) if as_text(leaf) == value]
    yield from map(
        json_path, sorted(found, key=lambda path: not _ID_KEY.fullmatch(str(path[-1:] and path[-1])))
    )
    found_in = [
        (rank, f"{stream} | match '{pattern}'")
        for stream in ("stdout", "stderr")
        for number, line in enumerate(getattr(call, stream).split("\n"))
        for at in re.finditer(rf"(?<![\w-]){re.escape(value)}(?!\w)", line)
        for rank, pattern in _patterns(call, at, number)
    ]
    yield from (selector for _, selector in sorted(found_in, key=lambda ranked: ranked[0]))


def _patterns(call: RecordedCall, at: re.Match[str], line: int) -> Iterator[tuple[int, str]]:
    """Regexes for one place in prose. The lower the rank, the likelier that it fits the next answer too."""
    left, right, group = at.string[: at.start()], at.string[at.end() :], f"({id_regex(at[0])})"
    typed = set(TOKEN.findall(" ".join(call.argv[2:])))
    # Only the words of a fixed sentence will be there again.
    if re.search(r"(?:^[^\w[]*|[.!] +)(?:[A-Za-z]+[:,]? +)*[A-Za-z]+\W{1,3}$", left):
        for size in (2, 1):
            lead = re.search(rf"(?:[A-Za-z]+\W{{1,3}}){{{size}}}$", left)
            if lead and not typed & set(TOKEN.findall(lead[0])):
                yield 0, escape_regex(lead[0]) + group
    if left.endswith("#"):
        yield 1, f"#{group}"
    if not re.search(r"\w", left):
        yield 2, rf"^\W*{group}"
    if right[:1].strip():
        yield 3, rf"\b{group}{escape_regex(right[0])}"
    yield 4, rf"\b{group}\b"
    yield 5, rf"\A(?:.*\n){{{line}}}.*?\b{group}\b"


def spelling(typed: str, value: str) -> str | None:
    """The Jinja suffix that turns an id into the way it was typed, if that is the same id."""
    if typed == value:
        return ""
    if typed == value.lower():
        return " | lower"
    if typed.isdecimal() and re.fullmatch(rf"[A-Za-z]+-{typed}", value):
        return ".split('-')[-1]"
    if len(typed) >= 4 and is_opaque(value) and value.startswith(typed) and not typed.isalpha():
        return f"[:{len(typed)}]"
    return None
