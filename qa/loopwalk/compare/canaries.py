"""What became of the canaries in a file that a write changed."""

import difflib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from loopwalk.compare.content import Line
from loopwalk.formats.data import FRONT_MATTER, Format, sections
from loopwalk.model.result import Loss
from loopwalk.state.world import Canary

# Given a canary, its line and what that became, it says whether the command had a right to change it.
IsOwned = Callable[[Canary, Line, str], bool]


def lost_canaries(
    planted: Sequence[Canary],
    before: str,
    after: str,
    texts: Sequence[str],
    format: Format,
    is_owned: IsOwned,
) -> Iterator[Loss]:
    """One for each mutation and way. `texts` are those of all the changed files, since a canary may move."""
    old_lines = before.split("\n")
    changed = sorted(set(after.split("\n")) - set(old_lines))
    # A line that holds a whole canary is that canary's line, and not what another became.
    fresh = [line for line in changed if not any(canary.text in line for canary in planted)]
    places = sections("", before, format)
    numbers = {canary: before.count("\n", 0, before.index(canary.text.lstrip("\n"))) for canary in planted}
    lines = {canary: Line(old_lines[number], places[number]) for canary, number in numbers.items()}
    comments = [canary for canary in planted if format != "markdown" and _is_comment(canary, lines[canary])]
    keeps_comments = any(canary.text.strip() in after for canary in comments)
    reported = set()
    for canary, line in lines.items():
        left = sum(_count(canary, text) for text in texts) if canary.anchor else 1
        is_gone = canary.anchor and canary in comments and _count(canary, after) < _count(canary, before)
        if not left or is_gone:
            continue  # what it was about has gone, or has changed
        if canary in comments and _section_of(canary, before) not in after:
            continue
        loss = (
            _moved(canary, line, after) if _is_in(canary.text, texts) else _lost(canary, line, fresh, texts)
        )
        if loss is None or is_owned(canary, line, loss.became):
            continue
        # A tool that drops every comment has one defect, wherever they stood.
        sort = "comments" if canary in comments and not keeps_comments else canary.mutation
        if (key := (sort, loss.how == "moved")) not in reported:
            reported.add(key)
            is_habit = canary in comments and keeps_comments and "\n" not in canary.text
            is_habit |= format == "markdown" and _is_unusual(line, loss, after, lines)
            yield Loss(
                loss.text, loss.how, loss.became, canary.mutation, canary.promised or is_habit, is_key(line)
            )


def _section_of(canary: Canary, text: str) -> str:
    """The last header in brackets above it, as INI and TOML files have them."""
    above = text[: text.index(canary.text)]
    return str(next(reversed(re.findall(r"(?m)^\[.+\]", above)), ""))


def _is_unusual(line: Line, loss: Loss, after: str, planted: Mapping[Canary, Line]) -> bool:
    """The write left most canaries of a Markdown file alone, and did not make this one's section anew."""
    kept = [place.headings for canary, place in planted.items() if canary.text in after]
    is_comment = line.headings == FRONT_MATTER and not is_key(line)
    is_own_section = any(canary.text in title for canary in planted for title in line.headings[-1:])
    section = line.headings[:-1] if is_own_section else line.headings
    return 2 * len(kept) > len(planted) and (loss.how == "rewritten" or is_comment or section in kept)


def _count(canary: Canary, text: str) -> int:
    return len(re.findall(rf"(?<![\w-]){re.escape(canary.anchor)}(?![\w-])", text))


def _is_in(text: str, texts: Sequence[str]) -> bool:
    return any(text in whole for whole in texts)


def _is_comment(canary: Canary, line: Line) -> bool:
    return bool(re.search(rf"[#;] *{re.escape(canary.text.strip().lstrip('#; '))}", line.text))


def _moved(canary: Canary, line: Line, after: str) -> Loss | None:
    """A comment that stood beside a value, and now does not."""
    now = next((text for text in after.split("\n") if canary.text in text), None)
    is_beside = canary.anchor and _is_comment(canary, line) and _count(canary, line.text.partition("#")[0])
    return (
        Loss(line.text.strip(), "moved", now.strip())
        if is_beside and now and not _count(canary, now)
        else None
    )


def _lost(canary: Canary, line: Line, fresh: list[str], texts: Sequence[str]) -> Loss:
    # What is left of a line without its comment is no other form of the comment.
    became = "" if canary.anchor else nearest(line.text, fresh)
    reflowed = "\n" in canary.text and _is_in(canary.text.lstrip("\n").partition("\n")[0], texts)
    return Loss(canary.text, "rewritten" if became or reflowed else "dropped", became)


def is_key(line: Line) -> bool:
    return line.headings == FRONT_MATTER and not line.text.lstrip().startswith("#")


def nearest(text: str, candidates: list[str]) -> str:
    near = difflib.get_close_matches(text[:400], [line[:400] for line in candidates[:200]])
    return near[0] if near else ""
