"""Finding scenario files by name."""

import os
from collections.abc import Sequence
from pathlib import Path

from loopwalk.documents.names import is_scenario_name
from loopwalk.errors import InputError, suggest
from loopwalk.target.load import Target


def scenario_files(target: Target) -> dict[str, Path]:
    """The scenarios in a target's folder, by name."""
    declarations = {document.path for document in target.documents}
    paths = [
        path
        for path in sorted(target.folder.iterdir())
        if is_scenario_name(path.name) and path not in declarations and path.is_file()
    ]
    known = {path.stem: path for path in paths}
    if doubled := [path for path in paths if known[path.stem] != path]:
        raise InputError(*(f"{path}: {known[path.stem]} has the same name. Rename one." for path in doubled))
    return known


def find_scenarios(target: Target, references: Sequence[str]) -> list[Path]:
    """Each reference is a name or a file. With none, all of the target's."""
    known = scenario_files(target)
    if unknown := [name for name in references if name not in known and not os.path.isfile(name)]:
        raise InputError(*(f"{name}: no such scenario or file; {suggest(name, known)}" for name in unknown))
    return list(dict.fromkeys(known.get(name) or Path(name) for name in references or known))
