"""A kind for each file that writes change: one that users edit, the tool's own store, or a copy of it."""

import json
import posixpath
import re
from collections.abc import Callable, Sequence

import attrs

from loopwalk.compare.databases import is_database
from loopwalk.formats import format_in
from loopwalk.formats.data import BOM, format_of
from loopwalk.formats.settings import settings_in
from loopwalk.init.command_patterns import CommandPattern
from loopwalk.init.names import unused
from loopwalk.init.recorded_call import RecordedCall, plain_text
from loopwalk.init.selectors import TOKEN
from loopwalk.init.state_files import Globber, calls_of
from loopwalk.init.study import Study
from loopwalk.init.values import edited_file, file_named
from loopwalk.model.globs import HOME, is_in_view
from loopwalk.model.tracers import TRACER, tracer
from loopwalk.state.edits import with_files
from loopwalk.state.world import World

_MOST_KINDS = 16
_MOST_READS = 6
_MOST_WRITERS = 3
_SAMPLES = 12
_SAVED_OTHERWISE: dict[str, Callable[[str], str]] = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "no-final-newline": lambda text: text.removesuffix("\n"),
}


@attrs.frozen
class _File:
    """One file of a kind, in a state where it has content, with the calls that may depend on it."""

    study: Study
    name: str
    world: World
    writer: RecordedCall | None  # it changes the file in that state
    reads: Sequence[RecordedCall]

    @property
    def text(self) -> str:
        return self.world.text(self.name) or ""

    def changed(self, text: str | None) -> World:
        entry = None if text is None else attrs.evolve(self.world.entries[self.name], content=text.encode())
        return with_files(self.world, {self.name: entry})

    def reads_agree(self, other: World, reads: Sequence[RecordedCall] | None = None) -> bool:
        run = self.study.run
        return all(
            self.study.says_the_same(run(self.world, read.step), run(other, read.step))
            for read in (self.reads if reads is None else reads)
        )

    def showing_reads(self) -> list[RecordedCall]:
        """Those that show a word of the file, and no longer do without it."""
        words, without = set(TOKEN.findall(self.text)), self.changed(None)

        def shown(world: World, read: RecordedCall) -> set[str]:
            answer = self.study.run(world, read.step)
            return words & set(TOKEN.findall(answer.said)) if answer else set()

        return [read for read in self.reads if shown(self.world, read) - shown(without, read)]

    def is_printed_by(self, read: RecordedCall) -> bool:
        answer = self.study.run(self.world, read.step)
        return answer is not None and all(line.strip() in answer.stdout for line in self.text.splitlines())

    def after_write(self, world: World) -> str | None:
        call = self.study.run(world, self.writer.step) if self.writer else None
        return call.after.text(self.name) if call and call.ok else None


def declare_files(study: Study, commands: Sequence[CommandPattern], globber: Globber) -> None:
    calls = [call for call in calls_of(study, commands) if call.ok]
    by_hand = {name: call for walk in study.walks for call in walk.calls if (name := edited_file(call))}
    changers: dict[str, list[tuple[str, RecordedCall]]] = {}
    for call in calls:
        for name in study.effects(call):
            if (
                (entry := call.after.entries.get(name))
                and entry.kind == "file"
                and not TRACER.search(glob := globber(name))
            ):
                changers.setdefault(glob, []).append((name, call))
    # What the set-up puts into folders and nothing changes again, such as a hook, is of no interest.
    changers = {
        glob: pairs
        for glob, pairs in changers.items()
        if not all(study.only_prepares(call) and not _is_on_top(call, name) for name, call in pairs)
    }
    inputs = {
        file_named(value.call, value.text)
        for command in commands
        for slot in command.slots
        if slot.role == "path"
        for value in slot.values
    }
    for name in sorted(by_hand):
        if study.layout.watched(name) or name in inputs:
            changers.setdefault(globber(name), [(name, by_hand[name])])
    reads = [
        command.calls[0]
        for command in sorted(commands, key=lambda command: len(command.slots))
        if command.reads
    ]
    # One call that makes a whole tree of files must not crowd out those that many calls change.
    given = set(study.walks[0].calls)
    wanted = sorted(
        changers,
        key=lambda glob: (not any(call in given for _, call in changers[glob]), -len(changers[glob]), glob),
    )[:_MOST_KINDS]
    ordered = sorted(wanted, key=lambda glob: ("*" in glob, -len(glob) if "*" in glob else 0, glob))
    kinds = [(glob, changers[glob]) for glob in ordered]
    tables: list[tuple[str, str]] = []
    for glob, _ in kinds:
        stems = (
            re.findall(r"[A-Za-z][\w-]*", posixpath.splitext(glob)[0])
            or re.findall(r"\w+", glob)
            or ["files"]
        )
        tables.append(("files", unused(stems[-1].lower(), (table[1] for table in tables), "-")))
        study.draft.seen(tables[-1], "glob", glob)

    def declare(pair: tuple[tuple[str, str], tuple[str, list[tuple[str, RecordedCall]]]]) -> None:
        table, (_, pairs) = pair
        name, call = max(pairs, key=lambda one: (one[1] in study.history, one[1].runs_tool))
        file = _File(
            study,
            name,
            *_rewriting(study, name, [call for other, call in pairs if other == name], call),
            reads[:_MOST_READS],
        )
        _declare_volatile(study, table, pairs)
        if plain_text(file.world.entries[name]) is not None:
            is_starter = is_in_view(name) and all(study.only_prepares(call) for _, call in pairs)
            evidence = "You wrote such a file." if any(name in by_hand for name, _ in pairs) else ""
            if is_starter and not evidence:
                evidence = "The set-up leaves it for you, and no other command changes it."
            _declare_text(file, table, evidence, is_changed=call.runs_tool and not is_starter)
        elif is_database(file.world.entries[name]) and name in call.argv:
            study.draft.seen(
                table, "keeps", ["canary"], "You name it, so it may hold more than the tool made."
            )
            study.draft.seen(table, "skip", ["damage"])
        elif name not in by_hand:
            study.draft.seen(table, "private", True, "It is binary.")
            rewrites = (one for other, one in pairs if other in one.before.entries)
            if any(one in command.seen for one in rewrites for command in commands if command.reads):
                study.draft.seen(table, "volatile", True, "Even a read rewrites it.")

    study.lab.each(declare, list(zip(tables, kinds, strict=True)))


def _rewriting(
    study: Study, name: str, changers: Sequence[RecordedCall], maker: RecordedCall
) -> tuple[World, RecordedCall | None]:
    """A state of the walk in which the file has content, and a call that changes it there."""
    calls = [call for call in changers if call.runs_tool]
    given = [call for call in calls if call in study.history and call.before.text(name)]
    if given:
        call = max(given, key=lambda call: len(call.before.text(name) or ""))
        return call.before, call
    tries = (study.run(maker.after, call.step) for call in calls[:_MOST_WRITERS])
    return maker.after, next(
        (call for call in tries if study.writes(call) and name in study.effects(call)), None
    )


def _is_on_top(call: RecordedCall, name: str) -> bool:
    return "/" not in name.removeprefix(f"{HOME}/") and call.after.entries[name].size > 0


def _declare_volatile(
    study: Study, table: tuple[str, str], pairs: Sequence[tuple[str, RecordedCall]]
) -> None:
    def differs(name: str, call: RecordedCall, attempt: str = "later") -> bool:
        later = study.lab.run(call.before, call.step, attempt) if call.runs_tool else None
        second = later.after.entries.get(name) if later else None
        return second is not None and not study.layout.same_substance(name, call.after.entries[name], second)

    def new_lines(pair: tuple[str, RecordedCall]) -> int:
        old, new = (plain_text(world.entries.get(pair[0])) or "" for world in (pair[1].before, pair[1].after))
        return new.count("\n") - old.count("\n")

    given = [(name, call) for name, call in pairs if call in study.history] or pairs[:1]
    # A few lines in a random order often come out the same twice.
    widest = max(given, key=new_lines)
    attempts = range(_SAMPLES if new_lines(widest) > 2 else 0)
    if any(differs(*pair) for pair in given) or any(differs(*widest, f"sample {at}") for at in attempts):
        note = "Its bytes differed between two runs, in a way that no mask covers."
        study.draft.seen(table, "volatile", True, note)


def _declare_text(file: _File, table: tuple[str, str], evidence: str, *, is_changed: bool) -> None:
    """`evidence` is what already says that users edit it."""
    study, draft = file.study, file.study.draft
    if (found := format_in(file.name, file.text)) != format_of(file.name):
        draft.seen(table, "format", found, "Its content says so.")
    if not evidence and _is_derived(file):
        draft.seen(
            table, "derived", True, "Reads do without it, and the next write makes it again as it was."
        )
        return
    evidence = evidence or _why_edited(file, found)
    if not evidence:
        draft.seen(table, "private", True, "Nothing says that users edit it. If they do, delete this.")
        return
    if not is_changed:
        draft.suggest(
            table,
            "keeps",
            list(_SAVED_OTHERWISE),
            f"{evidence[0].lower()}{evidence[1:]} If the tool parses it, turn this on.",
        )
    elif found != "text":
        draft.seen(table, "keeps", list(_SAVED_OTHERWISE), f"{evidence} In {found}, these change no meaning.")
    elif file.showing_reads():
        keeps = [
            name
            for name, saved in _SAVED_OTHERWISE.items()
            if file.reads_agree(file.changed(saved(file.text)))
        ]
        # A tool that cannot take the mark must say so, and not misread the first entry.
        listings = (read for read in file.showing_reads() if read.ok)
        marked = (study.run(file.changed(BOM + file.text), read.step) for read in listings)
        if keeps and settings_in(file.text) and any(answer and answer.ok for answer in marked):
            study.confirm(
                table, "keeps", [*keeps, "bom"], f"{evidence} No read refused it with these changes."
            )
        elif keeps:
            study.confirm(
                table, "keeps", keeps, f"{evidence} All reads answered the same with these changes."
            )
        else:
            draft.suggest(
                table,
                "keeps",
                list(_SAVED_OTHERWISE),
                "a read answered otherwise with each of these. If that is a bug, turn this on.",
            )
    else:
        draft.suggest(
            table,
            "keeps",
            list(_SAVED_OTHERWISE),
            f"{evidence[0].lower()}{evidence[1:]} No read depends on it.",
        )


def _is_derived(file: _File) -> bool:
    writer, without = file.writer, file.changed(None)
    if not (
        writer
        and file.reads
        and file.text.strip()
        and len(file.study.effects(writer)) > 1
        and file.reads_agree(without)
    ):
        return False
    again, mask = file.after_write(without), file.study.layout.masker.text
    return again is not None and mask(again) == mask(writer.after.text(file.name) or "")


def _why_edited(file: _File, found: str) -> str:
    """Empty if nothing says that users edit it."""
    if found in ("toml", "yaml", "markdown"):
        return "Its format is made for people."
    if found == "json":
        kept = file.after_write(file.changed(json.dumps(json.loads(file.text), indent=3) + "\n")) or ""
        return "A write keeps its indentation." if re.match(r".\n   \S", kept) else ""
    showing = file.showing_reads()
    if any(map(file.is_printed_by, showing)):
        return "A read prints its lines as they are."
    commented = file.changed(f"# {tracer('comment')}\n{file.text}")
    works = file.writer is None or file.after_write(commented) is not None
    if (
        works
        and showing
        and file.reads_agree(commented, showing)
        and not re.search(r"^\S*\t|\|", file.text, re.MULTILINE)
    ):
        return "The tool reads past a comment in it."
    if (
        works
        and file.text
        and all(re.match(r"\s*(?:[#;\[]|[\w.@/:-]+ ?=|$)", line) for line in file.text.splitlines())
    ):
        return "It holds settings."
    is_text_in_view = is_in_view(file.name) and file.name.endswith(".txt")
    answers = (file.study.run(commented, read.step) for read in file.reads)
    if works and is_text_in_view and all(answer and not answer.result.broke_down for answer in answers):
        return "It is plain text in the project."
    return ""
