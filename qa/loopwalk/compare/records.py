"""What a write did to a tree of values. Records are matched by what they hold, since they may move."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from loopwalk.compare.content import Line, Tree, normalized, values_in

Place = tuple[str | int, ...]
IsRemovable = Callable[[Tree], bool]

_NUMBERED = re.compile(r"(.*\D)(\d{1,18})", re.DOTALL)
_COMMON = 100  # a value that more records have says too little about which is which


class ValueEdit(NamedTuple):
    """One value that was dropped, added or replaced."""

    old: Line | None
    new: Line | None
    place: Place  # in the old tree: of the value, or of the list or mapping that gained or lost it
    record: Tree | None = None  # the whole record that came or went with it, if one did


def value_edits(
    old: Tree | None, new: Tree | None, is_removable: IsRemovable = lambda _: False, place: Place = ()
) -> Iterator[ValueEdit]:
    """Moving and renumbering records is no edit. If a list shrinks, its removable records went first."""
    if old == new:
        return
    if isinstance(old, Line) and isinstance(new, Line):
        yield ValueEdit(old, new, place)
        return
    old, new = _as_container(old, like=new), _as_container(new, like=old)
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            inner = (*place, key) if key in old else place
            yield from value_edits(old.get(key), new.get(key), is_removable, inner)
    elif isinstance(old, list) and isinstance(new, list):
        yield from _list_edits(old, new, is_removable, place)
    else:
        yield from (ValueEdit(line, None, place, _record(old)) for line in values_in(old))
        yield from (ValueEdit(None, line, place, _record(new)) for line in values_in(new))


def _as_container(tree: Tree | None, like: Tree | None) -> Tree | None:
    """An empty container that is filled, or one that is emptied, is neither lost nor gained."""
    if isinstance(like, list) and (tree is None or (isinstance(tree, Line) and tree.type == "list")):
        return []
    return {} if isinstance(like, dict) and isinstance(tree, Line) and tree.type == "object" else tree


def _record(tree: Tree | None) -> Tree | None:
    return tree if isinstance(tree, dict) else None


def _list_edits(
    old: list[Tree], new: list[Tree], is_removable: IsRemovable, place: Place
) -> Iterator[ValueEdit]:
    first_numbers = _numberings(old).items() & _numberings(new).items()
    numbering = {key for key, _ in first_numbers}
    removed = [index for index, item in enumerate(old) if is_removable(item)][: max(0, len(old) - len(new))]
    pairs = _matched({index: item for index, item in enumerate(old) if index not in removed}, new, numbering)
    for index, item in enumerate(old):
        if index in pairs:
            before, after = _without(item, numbering), _without(new[pairs[index]], numbering)
            yield from value_edits(before, after, is_removable, (*place, index))
        else:
            yield from value_edits(item, None, is_removable, place)
    for index in sorted(set(range(len(new))) - set(pairs.values())):
        yield from value_edits(None, new[index], is_removable, place)


def _numberings(items: list[Tree]) -> dict[str, tuple[str, int]]:
    """The keys whose values count the records without a gap, each with its prefix and first number."""
    numbers = defaultdict(list)
    for item in items:
        for key, value in item.items() if isinstance(item, dict) else ():
            if isinstance(value, Line) and (found := _NUMBERED.fullmatch(value.text)):
                numbers[key].append((found[1] + value.type, int(found[2])))
    firsts = {key: min(values) for key, values in numbers.items()}
    return {
        key: (prefix, start)
        for key, (prefix, start) in firsts.items()
        if sorted(numbers[key]) == [(prefix, start + offset) for offset in range(len(items))]
    }


def _without(item: Tree, keys: set[str]) -> Tree:
    return {key: value for key, value in item.items() if key not in keys} if isinstance(item, dict) else item


def _matched(old: dict[int, Tree], new: list[Tree], numbering: set[str]) -> dict[int, int]:
    """New positions by old ones: equal items first, and then those that share the rarest values."""
    waiting: dict[str, deque[int]] = defaultdict(deque)
    for index, item in enumerate(new):
        waiting[repr(normalized(item, str))].append(index)
    pairs = {}
    for index, item in old.items():
        if equal := waiting[repr(normalized(item, str))]:
            pairs[index] = equal.popleft()
    free = {index for indexes in waiting.values() for index in indexes}
    frequency = Counter(line for item in (*old.values(), *new) for line in set(values_in(item)))
    holders = defaultdict(list)
    for index in free:
        for line in set(values_in(new[index])):
            holders[line].append(index)
    new_values = {index: set(values_in(_without(new[index], numbering))) for index in free}
    candidates = []
    for index in old.keys() - pairs.keys():
        telling = set(values_in(_without(old[index], numbering)))
        shared = defaultdict(list)
        for line in dict.fromkeys(values_in(old[index])):
            for holder in holders[line] if frequency[line] <= _COMMON else ():
                shared[holder].append(line)
        for holder, lines in shared.items():
            rarity = sum(1 / frequency[line] for line in lines if line in telling)
            # An equal number only breaks the last tie, since records may be renumbered.
            candidates.append((-rarity, len(new_values[holder] - telling), -len(lines), index, holder))
    for *_, index, holder in sorted(candidates):
        if index not in pairs and holder in free:
            pairs[index] = holder
            free.remove(holder)
    return pairs
