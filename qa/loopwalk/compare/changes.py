"""Typed facts about how the files differ between two worlds."""

import difflib
from collections import Counter
from typing import Literal

from loopwalk.compare.bulk import summarized
from loopwalk.compare.content import Content, read_content
from loopwalk.compare.databases import COMPANIONS, is_database, whole_files
from loopwalk.compare.layout import SAME, Layout, parse_error
from loopwalk.compare.leaked_tokens import leaked_tokens
from loopwalk.compare.losses import Losses
from loopwalk.compare.records import value_edits
from loopwalk.model.result import FileChange
from loopwalk.state.world import Entry, World
from loopwalk.target.grammar import Match

_DIFFED_CHARS = 200_000
_DIFF_CHARS = 3000
_MOST_EDITS = 100
_EDIT_CHARS = 1000


def changes_between(
    layout: Layout, before: World, after: World, match: Match | None = None, argv: tuple[str, ...] = ()
) -> tuple[FileChange, ...]:
    """With `match`, the changes are one call's work, and what it lost or leaked is looked for too."""
    if before.entries is after.entries:
        return ()
    differences = before.differences(after, layout.ignores_all_in)
    single, found = summarized(
        layout, before, after, differences, removals=not match or match.command.owns is None
    )
    changed = [change for change in whole_files(before, after, single) if not layout.ignored(change[0])]
    losses = Losses(layout, match, changed, before.canaries) if match and changed else None
    for name, old, new in changed:
        how, in_state, diff = _how(old, new), layout.in_state(name), layout.compare(name, old, new)
        if diff == SAME and is_database(new) and _has_companions(name, before, after):
            continue  # even a read moves pages from the log into the database
        is_read = diff != SAME and (in_state or how == "changed")
        contents = [layout.content(name, entry if is_read else None) for entry in (old, new)]
        judged = losses is not None and in_state and how != "touched"
        leaked = leaked_tokens(new.text or "") if judged and new else []
        found.append(
            FileChange(
                name,
                how,
                layout.kind_of(name),
                before.entries[name].facts if old else None,
                after.entries[name].facts if new else None,
                in_state=in_state,
                effective=diff != SAME,
                diff=diff_of(old, new) if in_state else "",
                losses=losses.of(name, old, new) if losses and judged and old else (),
                junk=tuple(token for token in leaked if not supplied(layout, before, argv, token)),
                broke=_broke(layout, name, old, new) if judged else "",
                edits=_edits(*contents) if in_state else (),
                unknown=diff.unknown,
                unread=_unread(name, contents) if how == "changed" else "",
            )
        )
    return tuple(sorted(found, key=lambda change: change.path))


def supplied(layout: Layout, world: World, argv: tuple[str, ...], token: str) -> bool:
    """A token that the arguments or the user's own files hold is an echo, not a leak."""

    def holds(name: str, entry: Entry) -> bool:
        return (token in name or token.encode() in entry.content) and layout.watched(name)

    in_argv = any(token in word for word in argv)
    return in_argv or bool(world.entries.where((layout, token), holds, layout.ignores_all_in))


def _how(old: Entry | None, new: Entry | None) -> Literal["added", "removed", "changed", "touched"]:
    if old is None:
        return "added"
    return "removed" if new is None else "touched" if old.same_content(new) else "changed"


def _has_companions(name: str, *worlds: World) -> bool:
    return any(name + suffix in world.entries for suffix in COMPANIONS for world in worlds)


def _edits(old: Content, new: Content) -> tuple[str, ...]:
    lines = []
    for edit in value_edits(old.data, new.data):
        place = f" at {'.'.join(map(str, edit.place))}" if edit.place else ""
        lines += [sign + line.spelled + place for sign, line in (("-", edit.old), ("+", edit.new)) if line]
    before, after = (Counter(line.text for line in content.text) for content in (old, new))
    lines += [f"-{text}" for text in (before - after).elements()]
    lines += [f"+{text}" for text in (after - before).elements()]
    if len(lines) > _MOST_EDITS:
        lines[_MOST_EDITS:] = [f"and {len(lines) - _MOST_EDITS} more"]
    return tuple(line[:_EDIT_CHARS] for line in lines)


def _unread(name: str, contents: list[Content]) -> str:
    """Why nobody can tell what a changed file lost, or whether it still parses."""
    return next((f"{name}: {read.unparsed}" for read in contents if read.unparsed and not read.invalid), "")


def _broke(layout: Layout, name: str, old: Entry | None, new: Entry | None) -> str:
    if not (old and new and old.kind == new.kind == "file"):
        return ""
    format = layout.format_of(name)
    problem = parse_error(name, new.content, format)
    return "" if problem and read_content(name, old.content, format).unparsed else problem


def diff_of(old: Entry | None, new: Entry | None) -> str:
    """For people. It is cut when long."""
    texts = [_shown(entry) if entry else "" for entry in (old, new)]
    if max(map(len, texts)) > _DIFFED_CHARS:
        return "(too long to compare line by line)"
    # The last line end is shown only where the two differ in it.
    ends = "\n" * all(text.endswith("\n") for text in texts if text)
    before, after = (text.removesuffix(ends).split("\n") if text else [] for text in texts)
    diff = "\n".join(list(difflib.unified_diff(before, after, lineterm="", n=2))[2:])
    return diff if len(diff) <= _DIFF_CHARS else f"{diff[:_DIFF_CHARS]}\n[...]"


def _shown(entry: Entry) -> str:
    if is_database(entry):
        return "\n".join(line.text for line in read_content("", entry.content).lines)
    return entry.text or ""
