"""Whether a warm engine answers a call as a real process does."""

from collections import Counter
from collections.abc import Callable

from loopwalk.compare.answers import RELEASES, diff_answers
from loopwalk.compare.databases import is_opaque
from loopwalk.compare.layout import Layout
from loopwalk.compare.states import diff_states, net_changes
from loopwalk.compare.words import words_of
from loopwalk.model.comparisons import show
from loopwalk.model.filters import as_text
from loopwalk.model.result import RunResult
from loopwalk.state.edits import with_files
from loopwalk.state.world import World

Made = tuple[RunResult, World]


def how_it_differs(
    layout: Layout, start: World, warm: Made, real: Made, again: Callable[[bool], Made]
) -> str:
    """Empty if it does not. `again` makes the call once more, warm if it is given True."""
    if not _difference(layout, real, warm):
        return ""
    # The clock may have moved on, or the tool may vary. Two real calls around a warm one show that.
    warm, later = again(True), again(False)
    difference = _difference(layout, real, warm)
    if not difference or not _difference(layout, real, later):
        return difference
    first, second, words = (_words(layout, start, made) for made in (real, later, warm))
    steady = first & second
    most_varying = max((first - steady).total(), (second - steady).total())
    return difference if steady - words or (words - steady).total() > 2 * most_varying else ""


def _difference(layout: Layout, real: Made, warm: Made) -> str:
    (expected, real_end), (seen, warm_end) = real, warm
    if found := diff_answers(expected, seen, layout.masker, RELEASES):
        return f"{found.where} is {found.seen}, where a real process gives {found.expected}"
    said, wanted = ([*map(layout.masker.text, result.warnings)] for result in (seen, expected))
    if said != wanted:
        return f"its warnings are {show(said)}, where a real process gives {show(wanted)}"
    kinds = diff_states(layout, real_end, warm_end).kinds
    return f"it writes {kinds[0]} unlike a real process" if kinds else ""


def _words(layout: Layout, start: World, made: Made) -> Counter[str]:
    """Of what it said and wrote. Two times or ids may share a part by chance, so those with digits go."""
    result, end = made
    said = words_of(f"{as_text(result.value)} {as_text(result.error)} {result.stderr}")
    # What passes for words in compressed data is chance.
    binary = (name for name, _, new in start.differences(end) if is_opaque(new))
    end = with_files(end, {name: start.entries.get(name) for name in binary})
    words = (*said, *net_changes(layout, start, end).elements())
    return Counter([f"exit {result.exit_code}", *(word for word in words if not any(map(str.isdigit, word)))])
