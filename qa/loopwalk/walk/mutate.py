"""Applying a mutation to the files of a world."""

import posixpath
from collections.abc import Mapping, Sequence
from functools import lru_cache

import attrs

from loopwalk.compare.words import WordEdit, words_in_lines, words_of
from loopwalk.errors import HarnessError, plugin_error
from loopwalk.execute.executor import Executor
from loopwalk.model.target import FileKind
from loopwalk.model.trace import Mutated
from loopwalk.mutations import Edit, Link, Mutation, Subject
from loopwalk.mutations.base import CANARY
from loopwalk.state.edits import resolved, with_files
from loopwalk.state.world import PROJECT_ROOT, Canary, Entry, World


def listed(mutation: Mutation, names: Sequence[str]) -> bool:
    return mutation.id in names or mutation.family in names


def is_promised(mutation: Mutation, kind: FileKind) -> bool:
    return listed(mutation, kind.keeps) and not listed(mutation, kind.skip) and not kind.private


def is_tried(mutation: Mutation, kind: FileKind) -> bool:
    """By --perturb and explore. A scenario may ask for any."""
    if (
        kind.derived
        or listed(mutation, kind.skip)
        or (kind.private and (mutation.keeps or mutation.family == CANARY))
    ):
        return False
    # A mutation from the engine's own grammar is meant for the files that name it.
    return is_promised(mutation, kind) or not (mutation.family == "grammar" and mutation.keeps)


def mutated(
    executor: Executor, world: World, mutation: Mutation, glob: str, size: int | None = None
) -> tuple[World, tuple[Mutated, ...]]:
    """The new world, and a record for each file that really changed."""
    records = []
    for name in dict.fromkeys(resolved(world, path) for path in world.find(glob)):
        if (
            (entry := world.entries.get(name)) is None
            or entry.kind != "file"
            or executor.layout.ignored(name)
        ):
            continue
        kind, folder = executor.layout.declared(name), posixpath.dirname(name)
        siblings = frozenset(map(posixpath.basename, world.entries.below(folder or PROJECT_ROOT).own))
        format, known = executor.layout.format_of(name), executor.spec.state.words
        subject = Subject(name, entry.content, siblings, kind.id_pattern, known, size, format)
        if (edit := _apply(mutation, subject)) is None:
            continue
        files = {resolved(world, path, follow=False): _entry(new, entry) for path, new in edit.files.items()}
        if all(world.entries.get(path) == new for path, new in files.items()):
            continue
        promised = is_promised(mutation, kind)
        # Only a mutation that has a clean twin needs its words, and damage may add millions.
        words = _word_edit(world, files if mutation.keeps and mutation.family != CANARY else {})
        planted = (
            Canary(text.replace("\r\n", "\n"), mutation.id, promised, edit.anchors.get(text, ""))
            for text in edit.canaries
        )
        world = attrs.evolve(with_files(world, files), canaries=(*world.canaries, *planted))
        file_kind = executor.layout.kind_of(name)
        record = Mutated(
            mutation.id, mutation.family, mutation.keeps, name, file_kind, promised, private=kind.private
        )
        records.append(attrs.evolve(record, added=tuple(words.added.elements()), reordered=words.reordered))
    return world, tuple(records)


def _word_edit(world: World, files: Mapping[str, Entry | None]) -> WordEdit:
    """A new file adds only its name: an answer that shows what is in it has taken it for state."""
    old: list[str] = []
    new: list[str] = []
    for name, entry in files.items():
        if name in world.entries:
            old += words_in_lines((world.text(name) or "").split("\n"))
            new += words_in_lines(((entry and entry.text) or "").split("\n"))
        else:
            new += words_of(name)
    return WordEdit.between(old, new)


@lru_cache(maxsize=4096)
def _apply(mutation: Mutation, subject: Subject) -> Edit | None:
    try:
        edit = mutation.apply(subject)
    except Exception as error:  # a plugin's code
        raise HarnessError(
            f"the mutation {mutation.id} failed on {subject.path}: {plugin_error(error)}"
        ) from None
    if not isinstance(edit, Edit | None):
        raise HarnessError(f"the mutation {mutation.id} must return an Edit or None")
    return edit


def _entry(new: bytes | Link | None, original: Entry) -> Entry | None:
    """Times are kept, since an engine may rightly answer otherwise about a newer file."""
    if isinstance(new, Link):
        return Entry("link", 0o777, original.mtime_ns, new.target.encode())
    return None if new is None else attrs.evolve(original, content=new)
