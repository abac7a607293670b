"""Whether a command reads or writes, told by calling it in every state."""

import re
from collections.abc import Collection, Sequence

from loopwalk.compare.databases import is_opaque
from loopwalk.init.command_patterns import CommandPattern
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.selectors import TOKEN
from loopwalk.init.study import Study
from loopwalk.init.values import edited_file, file_named
from loopwalk.model.globs import is_in_view
from loopwalk.model.masks import MASKED
from loopwalk.model.result import Kind
from loopwalk.state.edits import with_files
from loopwalk.state.world import World
from loopwalk.text import counted

_CONVINCING = 3  # different answers
_LAYOUT = re.compile(rf"{MASKED}|\s|-(?!\d)")


def try_in_all_states(study: Study, commands: Sequence[CommandPattern]) -> None:
    """Each command that may be a read, breadth first, and also without the files that the user wrote."""
    unsure = [
        command
        for command in commands
        if not study.only_prepares(command.calls[0])
        if not (command.slots and study.writes(command.calls[0]))
    ]
    last = study.states[-1]
    by_hand = {edited_file(call) for walk in study.walks for call in walk.calls[study.setup :]}
    stripped = (
        [with_files(last, dict.fromkeys(by_hand & set(last.files)))] if by_hand & set(last.files) else []
    )
    work = [
        (command, world)
        for world in (*study.states[::-1], *stripped)
        for command in unsure
        if _has_its_files(command, world) or world in stripped
    ]
    answers = study.lab.each(lambda pair: study.run(pair[1], pair[0].calls[0].step), work)
    for (command, _), answer in zip(work, answers, strict=True):
        command.tried += [answer] if answer else []


def _has_its_files(command: CommandPattern, world: World) -> bool:
    """What a command does with a path that does not exist is for the oracles to judge."""
    paths = (slot.lead for slot in command.slots if slot.role == "path")
    return all(file_named(value.call, value.text) in world.entries for value in paths)


def declare_effects(
    study: Study, commands: Sequence[CommandPattern], dry_runs: Collection[RecordedCall]
) -> None:
    stored = _stored_words(study, commands)
    doubts = {command: _why_not_a_read(study, command, stored) for command in commands}
    readers = [command for command in commands if doubts[command] == "" and not command.slots]
    for command in commands:
        table, seen = command.table, command.seen
        writes = list(filter(study.writes, seen))
        touched = [name for call in seen for name in study.touched(call)]
        states = counted(len({call.before.state for call in seen}), "state")
        if command.calls[0] in dry_runs:
            study.draft.seen(table, "effect", "dry-run", "Its option promises to change nothing.")
        elif study.first_use_read in command.calls:
            study.draft.seen(table, "effect", "tidy", "It is a read, but in the set-up it makes the store.")
        elif writes and not (doubts[command] == "" and _is_upkeep(study, command, writes, readers)):
            study.draft.seen(table, "effect", "write")
            _declare_partial(study, command, readers)
        elif (doubt := doubts[command]) is None:
            worked = any(call.ok for call in seen)
            note = (
                f"It neither changed nor showed the state, in {states}." if worked else "It never succeeded."
            )
            is_write = touched and (study.only_prepares(seen[0]) or any(map(_reformats, seen)))
            study.draft.seen(table, "effect", *(("write", "") if is_write else ("unknown", note)))
        elif touched:
            name = next((name for name in touched if name in study.states[-1].files), touched[0])
            note = f'It shows the state, yet it changed {name}. If it must not, say "read".'
            study.draft.seen(table, "effect", "tidy", note)
            study.draft.remarks.append(
                f"`{command.name}` seems to be a read, yet it changed {name}, so its effect is `tidy`. "
                'If that is a bug, say effect = "read".'
            )
        else:
            study.confirm(
                table, "effect", "read", f"It shows the state, and changed no file in {states}.", doubt
            )
        command.effect = study.draft.get(table, "effect")


def _reformats(call: RecordedCall) -> bool:
    """It rewrites one of the user's files, if only its layout."""
    return any(
        is_in_view(name) and old and new and old.content != new.content for name, old, new in call.changes
    )


def _stored_words(study: Study, commands: Sequence[CommandPattern]) -> set[str]:
    """What was put into the state, and the random ids that it got."""
    values = [value for command in commands for slot in command.slots for value in slot.values]
    texts = [value.text for value in values if value.role in ("text", "path") and study.writes(value.call)]
    texts += [call.step.text or "" for walk in study.walks for call in walk.calls]
    words = {word.lower() for text in texts for word in re.findall(r"[^\W\d_]{3,}", text)}
    return words | {
        token.lower()
        for walk in study.walks
        for token in walk.second.ids
        if any(study.gained(call, token) > 0 for call in walk.calls)
    }


def _why_not_a_read(study: Study, command: CommandPattern, stored: set[str]) -> str | None:
    """Empty if it surely shows the state, a doubt if it seems to, and None if nothing says so.

    That a call changed nothing is no evidence: a write may have had nothing to do.
    """
    seen = [call for call in command.seen if not call.result.broke_down]
    answers = [call for call in seen if call.ok and call.stdout.strip()]
    different = {study.layout.masker.text(call.said) if call.ok else None for call in seen}
    if not answers:
        silent = {call.result.exit_code for call in seen if not (call.stdout + call.stderr).strip()}
        return "it prints nothing, but its exit status depends on the state." if len(silent) > 1 else None
    words = [set(TOKEN.findall(call.said.lower())) if call.ok else set() for call in seen]
    typed = set(TOKEN.findall(" ".join(word for call in seen for word in call.argv).lower()))
    varying = set.union(*words) - set.intersection(*words) - typed
    is_data = all(call.result.kind is Kind.JSON or call.data is not None for call in answers)
    is_one_word = (
        all(len(call.stdout.split()) == 1 for call in answers) and len({call.stdout for call in answers}) > 1
    )
    if (
        varying & stored
        or (len(different) > 1 and is_data)
        or (is_one_word and _is_steady(study, answers[0]))
    ):
        return ""
    if is_data:
        return "it answers with data and changed no file, but its answer was always the same."
    if len(different - {None}) >= _CONVINCING and _is_steady(study, answers[0]):
        return "its answer depends on the state and it changed no file, but it shows nothing that was stored."
    return None


def _is_steady(study: Study, call: RecordedCall) -> bool:
    return study.says_the_same(call, study.lab.run(call.before, call.step, "later"))


def _is_upkeep(
    study: Study, command: CommandPattern, writes: Sequence[RecordedCall], readers: Sequence[CommandPattern]
) -> bool:
    """No read, itself included, answers differently after its change."""
    stores = any(slot.role == "text" for slot in command.slots)
    # A file that is made and named, as by an export, is a result.
    makes = any(
        name not in write.before.entries and is_in_view(name) and write.after.entries[name].size
        for write in writes
        for name in study.effects(write)
    )
    return (
        not stores
        and not makes
        and all(
            _is_unseen(study, write, reader)
            for write in writes[:2]
            for reader in dict.fromkeys((command, *readers))
        )
    )


def _is_unseen(study: Study, call: RecordedCall, reader: CommandPattern) -> bool:
    """An age in a table moves its columns, and a hint on stderr may come at random."""
    old, new = (study.run(world, reader.calls[0].step) for world in (call.before, call.after))
    if not (old and new and old.ok and new.ok and old.stdout.strip()):
        return study.says_the_same(old, new)
    first, second = (_LAYOUT.sub("", study.layout.masker.text(answer.stdout)) for answer in (old, new))
    return first == second


def _declare_partial(study: Study, command: CommandPattern, readers: Sequence[CommandPattern]) -> None:
    """Only if a refusal was seen to change files, and nothing shows that it did harm."""
    model = command.calls[0]
    texts = [slot for slot in command.slots if slot.role == "text"]
    provoked = (slot.lead.tried_with(study, "") for slot in texts[-1:] if slot.lead.call is model)
    for call in (*command.seen, *filter(None, provoked)):
        changed = study.effects(call) if call.result.refused else []
        is_unreadable = all(is_opaque(call.after.entries.get(name)) for name in changed)
        is_hidden = bool(readers) and all("/" in name and not is_in_view(name) for name in changed)
        if (
            changed
            and (is_unreadable or is_hidden)
            and all(_is_unseen(study, call, reader) for reader in readers)
        ):
            why = "A refusal changed files of its store, and no read showed a difference."
            study.draft.seen(command.table, "partial", why, "Delete this if a refusal must change no file.")
            return
