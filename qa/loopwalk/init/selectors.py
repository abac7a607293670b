"""Writing selectors that find a value of one answer again in the next."""

import re
from collections.abc import Iterator, Sequence

from loopwalk.init.recorded_call import RecordedCall
from loopwalk.model.comparisons import leaves
from loopwalk.model.filters import as_text
from loopwalk.model.selectors import select

ANY_TOKEN = r"\w+(?:-\w+)*"
TOKEN = re.compile(ANY_TOKEN)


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


def selected(selector: str, call: RecordedCall, output: str = "auto") -> str:
    return as_text(select(selector, call.roots(output)))


def selectors_for(call: RecordedCall, value: str, form: str) -> Iterator[str]:
    """Selectors that give `value` from this answer, the most specific first. `form` is a regex for it."""
    paths = sorted((path for path, leaf in leaves(call.data) if as_text(leaf) == value), key=len)
    in_prose = [
        (rank, f"{stream} | match '{pattern}'")
        for stream in ("stdout", "stderr")
        for number, line in enumerate(getattr(call, stream).split("\n"))
        for at in re.finditer(rf"(?<![\w-]){re.escape(value)}(?!\w)", line)
        for rank, pattern in _patterns(call, at, number, f"({form})")
    ]
    in_prose.sort(key=lambda ranked: ranked[0])
    for selector in (*map(json_path, paths), *(selector for _, selector in in_prose)):
        if selected(selector, call) == value:
            yield selector


def _patterns(call: RecordedCall, at: re.Match[str], line: int, group: str) -> Iterator[tuple[int, str]]:
    """Regexes for one place in prose. The lower the rank, the likelier that it fits the next answer too."""
    left, right = at.string[: at.start()], at.string[at.end() :]
    typed = set(TOKEN.findall(" ".join(call.argv[1:])))
    # Only the words of a fixed sentence will be there again.
    if re.search(r"(?:^[^\w[]*|[.!] +\W?)(?:[A-Za-z]+[:,]? +)*[A-Za-z]+\W{1,3}$", left):
        for size in (2, 1):
            lead = re.search(rf"(?:[A-Za-z]+ ){{{size - 1}}}[A-Za-z]+\W{{1,3}}$", left)
            if lead and not typed & set(TOKEN.findall(lead[0])):
                yield 0, escape_regex(lead[0]) + group
    if left.endswith("#"):
        yield 1, f"#{group}"
    if not re.search(r"\w", left):
        yield 2, rf"^\W*{group}"
    if not re.search(r"\w", right):
        yield 3, rf"\b{group}\W*$"
        yield 3, rf"\b{group}\W*\Z"
    if right[:1].strip():
        yield 4, rf"\b{group}{escape_regex(right[0])}"
    yield 5, rf"\b{group}\b"
    yield 6, rf"\A(?:.*\n){{{line}}}.*?\b{group}\b"
