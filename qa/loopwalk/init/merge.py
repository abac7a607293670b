"""A three-way merge of target.toml: what init wrote last time, the user's file, and the new draft."""

import copy
import shlex
import tomllib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from loopwalk.documents.convert import spell
from loopwalk.documents.slots import slots_in
from loopwalk.init.rewrite import MISSING, Key, rewritten, value_at
from loopwalk.model.invocation import Invocation
from loopwalk.target.grammar import Grammar

# Lists whose order means nothing, so that both sides may add to one. Any other list is one value.
_SETS = frozenset(
    {"roots", "ignore", "markers", "words", "glob", "keeps", "skip", "examples", "never", "options"}
    | {"reads_back", "ensures", "with", "pass_env", "writable", "may_block", "commands", "soft", "crash"}
    | {"shown_by", "found_by", "removed_by"}
)
# Claims are not among these, since they may name what the earlier target has under another name.
_OF_CALLS = ("run", "stdin", "cwd", "effect")


class Merged(NamedTuple):
    text: str
    base: str  # for the next merge
    kept: list[str]  # the user's edits
    held_back: list[str]  # what was learnt, but does not fit those edits


class _Change(NamedTuple):
    key: Key
    value: Any  # MISSING removes the key


def merge(base: str | None, mine: str, new: str, loads: Callable[[str], bool]) -> Merged:
    """Without a `base`, it only adds. `loads` tells whether a text is a valid target, as `mine` must be."""
    if base == mine:
        return Merged(new, new, [], [])
    old, own, learnt = (tomllib.loads(text or "") for text in (base, mine, new))
    wanted = _without_needless_marks(old, own, learnt)
    changes = list(_changes((), old, own, wanted))

    def text_with(chosen: Sequence[_Change]) -> str:
        return rewritten(mine, _applied(own, chosen), base, new)

    taken = _fitting(changes, lambda chosen: loads(text_with(chosen)))
    kept = _edits((), old, own) if base is not None else _edits((), learnt, _applied(own, changes))
    held_back = [spell(change.key) for change in changes if change not in taken]
    # A change that was not made must not look, next time, like one that the user undid.
    undone = [_Change(key, value_at(old, key)) for key, value in changes if (key, value) not in taken]
    offered = _applied(wanted, undone)
    next_base = new if offered == learnt else rewritten(new, offered, None, base or "")
    return Merged(text_with(taken), next_base, list(kept), held_back)


def with_new_commands(earlier: str, partial: str, grammar: Grammar) -> str:
    """The earlier draft, with the commands that no declared one covers, and the types that they need."""
    data, learnt = tomllib.loads(earlier), tomllib.loads(partial)
    for name, command in learnt.get("commands", {}).items():
        run, stdin = command.get("run", name), command.get("stdin")
        if (
            name in data.get("commands", {})
            or grammar.match(Invocation(tuple(shlex.split(run)), stdin=stdin)).declared
        ):
            continue
        table = {key: command[key] for key in _OF_CALLS if key in command}
        if why := command.get("guessed", {}).get("effect"):
            table["guessed"] = {"effect": why}
        data.setdefault("commands", {})[name] = table
        for slot in slots_in(f"{run} {stdin}"):
            if (kind := learnt.get("types", {}).get(slot)) and "ids" not in kind:
                data.setdefault("types", {}).setdefault(slot, kind)
    return rewritten(earlier, data, None, partial)


def _without_needless_marks(old: Any, own: Any, learnt: Any) -> Any:
    """A key that the user set is no guess."""
    if not (isinstance(own, dict) and isinstance(learnt, dict)):
        return learnt
    old = old if isinstance(old, dict) else {}
    table = {
        name: _without_needless_marks(old.get(name), own.get(name), inner) for name, inner in learnt.items()
    }
    marks = {name: why for name, why in table.pop("guessed", {}).items() if own.get(name) == old.get(name)}
    return table | ({"guessed": marks} if marks else {})


def _changes(key: Key, old: Any, own: Any, learnt: Any) -> Iterator[_Change]:
    if learnt in (own, old):
        return
    if len(key) == 1 and {} not in (own, learnt) and dict in (type(own), type(learnt)):
        # A group such as `masks` is absent when it has no table, and each table is merged by itself.
        own, learnt = ({} if side is MISSING else side for side in (own, learnt))
    if isinstance(own, dict) and isinstance(learnt, dict):
        before = old if isinstance(old, dict) else {}
        for name in {**learnt, **own}:
            yield from _changes((*key, name), *(side.get(name, MISSING) for side in (before, own, learnt)))
    elif own == old:
        yield _Change(key, learnt)
    elif key[-1] in _SETS and _can_be_joined(old, own, learnt):
        staying = [item for item in own if item in learnt or item not in old]
        yield _Change(key, staying + [item for item in learnt if item not in old and item not in own])


def _can_be_joined(old: Any, own: Any, learnt: Any) -> bool:
    """A table that is gone may have been corrected, and its next form would bring the mistake back."""
    are_lists = all(isinstance(side, list) for side in (old, own, learnt))
    return are_lists and not any(isinstance(item, dict) and item not in own for item in old)


def _applied(data: dict[str, Any], changes: Sequence[_Change]) -> dict[str, Any]:
    data = copy.deepcopy(data)
    for key, value in changes:
        holder = data
        for part in key[:-1]:
            holder = holder.setdefault(part, {})
        if value is MISSING:
            holder.pop(key[-1], None)
        else:
            holder[key[-1]] = value
        if len(key) == 2 and not holder:
            del data[key[0]]
    return data


def _fitting(changes: list[_Change], fit: Callable[[list[_Change]], bool]) -> list[_Change]:
    """A new claim may name a command that the user deleted. One change may also need another first."""
    if fit(changes):
        return changes
    tables = dict.fromkeys(change.key[:2] for change in changes)
    groups = [[change for change in changes if change.key[:2] == table] for table in tables]
    groups += [[change] for group in groups if len(group) > 1 for change in group]
    taken: list[_Change] = []
    while True:
        known = len(taken)
        for group in groups:
            if (more := [change for change in group if change not in taken]) and fit([*taken, *more]):
                taken += more
        if len(taken) == known:
            return [change for change in changes if change in taken]


def _edits(key: Key, old: Any, own: Any) -> Iterator[str]:
    if len(key) == 1 and old is MISSING and isinstance(own, dict):
        old = {}
    if isinstance(old, dict) and isinstance(own, dict):
        for name in {**own, **old}:
            yield from _edits((*key, name), old.get(name, MISSING), own.get(name, MISSING))
    elif old != own:
        yield f"{spell(key)} ({'added' if old is MISSING else 'deleted' if own is MISSING else 'changed'})"
