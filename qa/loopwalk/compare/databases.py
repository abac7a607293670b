"""A SQLite database with its log files, taken as one file."""

import os
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

import attrs

from loopwalk.formats.sqlite import LOGS, MAGIC, recovered
from loopwalk.model.result import WORKSPACE
from loopwalk.state.tree import Skip, skip_none
from loopwalk.state.world import Difference, Entry, World

COMPANIONS = (*LOGS, "-shm")
_PADDING = "\x7f"


def is_database(entry: Entry | None) -> bool:
    return entry is not None and entry.content.startswith(MAGIC)


def is_opaque(entry: Entry | None) -> bool:
    """A file whose content cannot be read, as text or as a database."""
    return entry is not None and entry.is_binary and not is_database(entry)


def file_differences(old: World, new: World, skip: Skip = skip_none) -> Iterator[Difference]:
    """As `World.differences`, but a change to a database's companion files is a change to the database."""
    return whole_files(old, new, old.differences(new, skip))


def whole_files(old: World, new: World, differences: Iterable[Difference]) -> Iterator[Difference]:
    names = set()
    for name, _, _ in differences:
        stem, dash, suffix = name.rpartition("-")
        owners = (world.entries.get(stem) for world in (old, new))
        belongs = dash + suffix in COMPANIONS and any(map(is_database, owners))
        names.add(stem if belongs else name)
    return ((name, whole_file(old, name), whole_file(new, name)) for name in sorted(names))


def whole_file(world: World, name: str) -> Entry | None:
    """The entry, which for a database includes what its logs have committed."""
    entry = world.entries.get(name)
    if entry is None or not is_database(entry):
        return entry
    logs = tuple((suffix, log.content) for suffix in LOGS if (log := world.entries.get(name + suffix)))
    return attrs.evolve(entry, content=_joined(entry.content, logs, world.pinned))


def unpadded(text: str) -> str:
    """A value of a database from `whole_file`, with the workspace named as everywhere else."""
    first, *rest = text.split(WORKSPACE)
    return WORKSPACE.join([first, *(part.lstrip(_PADDING) for part in rest)])


@lru_cache(maxsize=16)
def _joined(content: bytes, logs: tuple[tuple[str, bytes], ...], workspace: Path | None) -> bytes:
    # A snapshot has a placeholder for the workspace's path. Offsets and checksums need the real one.
    placeholder = WORKSPACE.encode()
    real = os.fsencode(workspace or WORKSPACE)
    whole = content.replace(placeholder, real)
    if parts := {suffix: log.replace(placeholder, real) for suffix, log in logs if log}:
        try:
            whole = recovered(whole, parts)
        except ValueError:  # no reader accepts this header, so the database counts as unknown
            return b"".join([MAGIC, bytes(100), content, *(log for _, log in logs)])
    return whole.replace(real, placeholder.ljust(len(real), _PADDING.encode()))
