"""An answer or a state as a bag of small parts, to tell what one lacks whatever else differs."""

import re
from collections import Counter
from collections.abc import Iterable

from loopwalk.compare.layout import Layout
from loopwalk.model.comparisons import general_path, leaves, show
from loopwalk.model.masks import MASKED, Masker
from loopwalk.model.result import Kind, RunResult
from loopwalk.state.world import World

# One with a digit in it may be an id or a time.
_WORD = re.compile(r"(?<![^\W_])[^\W\d_]{3,}(?![^\W_])")
_ESCAPE = re.compile(r"\\[nrt]")
_LONGEST = 400


def facts_in(result: RunResult, masker: Masker) -> Counter[str]:
    """Each value of JSON as `PATH = VALUE`, and each line of a text. What is masked is left out."""
    value = masker.for_command(result.command).value(result.value) if result.ok else None
    if result.kind is not Kind.JSON:
        lines = (line for _, leaf in leaves(value) if leaf is not None for line in str(leaf).split("\n"))
        return Counter(filter(None, (" ".join(line.split())[:_LONGEST] for line in lines)))
    return Counter(
        f"{general_path(path)} = {show(part, _LONGEST)}"
        for path, leaf in leaves(value)
        for part in (leaf.split("\n") if isinstance(leaf, str) else [leaf])
        if part != MASKED
    )


def place_of(fact: str) -> str:
    """Its path, or nothing for a line."""
    return fact.partition(" = ")[0] if fact.startswith("$") and " = " in fact else ""


def value_of(fact: str) -> str:
    return fact.partition(" = ")[2] if place_of(fact) else fact


def words_in(texts: Iterable[str]) -> Counter[str]:
    return Counter(word for text in texts for word in _WORD.findall(_ESCAPE.sub(" ", text)))


def stored_words(layout: Layout, world: World) -> set[str]:
    """In the watched files, and in their names."""
    names = list(layout.watched_files(world))
    lines = (line.text for name in names for line in layout.content(name, world.entries[name]).lines)
    return set(words_in([*names, *lines]))
