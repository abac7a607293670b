"""Typed facts about how the files differ between two worlds."""

import difflib
from typing import Literal

from loopwalk.compare.layout import Layout, parse_error
from loopwalk.compare.leaked_tokens import leaked_tokens
from loopwalk.compare.losses import Losses
from loopwalk.model.result import FileChange
from loopwalk.state.world import Entry, World
from loopwalk.target.grammar import Match

_DIFFED_CHARS = 200_000
_DIFF_CHARS = 3000


def changes_between(
    layout: Layout, before: World, after: World, match: Match | None = None, argv: tuple[str, ...] = ()
) -> tuple[FileChange, ...]:
    """With `match`, the changes are one call's work, and what it lost or leaked is looked for too."""
    changed = [one for one in before.differences(after) if not layout.ignored(one[0])]
    losses = Losses(layout, match, changed, before.canaries) if match and changed else None
    found = []
    for name, old, new in changed:
        how, in_state = _how(old, new), layout.in_state(name)
        judged = losses is not None and in_state and how != "touched"
        leaked = leaked_tokens(new.text or "") if judged and new else []
        found.append(
            FileChange(
                name,
                how,
                layout.kind_of(name),
                old.facts if old else None,
                new.facts if new else None,
                in_state=in_state,
                effective=not layout.same_substance(name, old, new),
                diff=diff_of(old, new) if in_state else "",
                losses=losses.of(name, old, new) if losses and judged and old else (),
                junk=tuple(token for token in leaked if not supplied(layout, before, argv, token)),
                broke=_broke(name, old, new) if judged else "",
            )
        )
    return tuple(found)


def supplied(layout: Layout, world: World, argv: tuple[str, ...], token: str) -> bool:
    """A token that the arguments or the user's own files hold is an echo, not a leak."""
    holders = (
        name for name, entry in world.entries.items() if token in name or token.encode() in entry.content
    )
    return any(token in word for word in argv) or any(map(layout.watched, holders))


def _how(old: Entry | None, new: Entry | None) -> Literal["added", "removed", "changed", "touched"]:
    if old is None:
        return "added"
    return "removed" if new is None else "touched" if old.same_content(new) else "changed"


def _broke(name: str, old: Entry | None, new: Entry | None) -> str:
    if not (old and new and old.kind == new.kind == "file") or not (
        problem := parse_error(name, new.content)
    ):
        return ""
    return "" if parse_error(name, old.content) else problem


def diff_of(old: Entry | None, new: Entry | None) -> str:
    texts = [(entry.text or "") if entry else "" for entry in (old, new)]
    if max(map(len, texts)) > _DIFFED_CHARS:
        return "(too long to compare line by line)"
    before, after = (text.split("\n") if text else [] for text in texts)
    diff = "\n".join(list(difflib.unified_diff(before, after, lineterm="", n=2))[2:])
    return diff if len(diff) <= _DIFF_CHARS else f"{diff[:_DIFF_CHARS]}\n[...]"
