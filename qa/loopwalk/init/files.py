"""The files that init writes. It replaces only what it wrote itself, and keeps the user's edits."""

import itertools
import json
import os
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

import attrs

from loopwalk.documents.convert import ShapeError, structure, unstructure
from loopwalk.documents.names import MANIFEST
from loopwalk.documents.read import read_document, read_text
from loopwalk.documents.write import assignment
from loopwalk.errors import HarnessError, InputError
from loopwalk.init.draft import TargetDraft, comment
from loopwalk.init.merge import Merged, merge, with_new_commands
from loopwalk.init.tool import Tool
from loopwalk.model.step import Step
from loopwalk.model.target import TargetSpec
from loopwalk.storage import write_atomic
from loopwalk.target.grammar import Grammar
from loopwalk.target.load import load_target
from loopwalk.text import some

SCENARIO = "first-walk.toml"
RECORD = ".init-record.json"  # the loader takes no name that starts with a dot for a scenario
_SIGNATURE = "# `loopwalk init` wrote this by watching"
_HEADER = """\
{signature} {name}. It is yours to edit.
# What it could not confirm is marked `guessed`, and raises only smells until you delete that mark.
# If a finding blames something that is meant to be so, correct the declaration that it rests on.
# A SUGGESTION is off until you remove the # before its lines.
# `loopwalk list` on this folder shows what else could be declared.

"""
_ENDED_EARLY = "init ended early"
_ELSEWHERE = "Choose another folder with --out."


class Scenario(NamedTuple):
    description: str
    steps: Sequence[Step]
    shows: Mapping[int, str] = {}  # for each step that `provokes`, the title of its finding


class Saved(NamedTuple):
    scenarios: dict[str, Path]  # where each one went, by the name that it was given
    notes: list[str]  # for the user: what was kept


@attrs.frozen
class _Record:
    """What init drafted last time, before any merge."""

    format: Literal[1]
    files: dict[str, str]


def check_free(folder: Path, tool: Tool) -> None:
    """Raises InputError unless the folder is new to loopwalk, or init wrote its target for this tool."""
    drafted = _drafted(folder)
    if (mine := _text_of(folder / MANIFEST)) is not None:
        if MANIFEST not in drafted and _SIGNATURE not in mine:
            raise InputError(
                f"{folder / MANIFEST} exists, and init overwrites nothing of yours. {_ELSEWHERE}"
            )
        if mine != drafted.get(MANIFEST):
            load_target(str(folder.absolute()))
        earlier = drafted.get(MANIFEST, mine)
        if (
            tomllib.loads(earlier).get("name") != tool.name
            and f"{_SIGNATURE} {_shown(tool)}. " not in earlier
        ):
            raise InputError(f"{folder / MANIFEST} is the target of another tool. {_ELSEWHERE}")
    elif not drafted and os.path.lexists(folder / SCENARIO):
        raise InputError(f"{folder / SCENARIO} exists, and init overwrites nothing of yours. {_ELSEWHERE}")
    parent = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise InputError(f"{parent} is not a folder that you can write to. Choose another with --out.")


def write_files(folder: Path, tool: Tool, draft: TargetDraft, scenarios: Mapping[str, Scenario]) -> Saved:
    """All the files or none. A scenario's name may leave out `.toml`."""
    check_free(folder, tool)  # learning can take a while
    drafted, saved = _drafted(folder), Saved({}, [])
    mine, target = _text_of(folder / MANIFEST), _target(folder, tool, draft)
    earlier = drafted.get(MANIFEST, mine or "")
    # What a budget left untried has not been refuted.
    if only_adds := bool(mine and draft.untried and _ENDED_EARLY not in earlier):
        declared = Grammar(load_target(str(folder.absolute())).everything)
        target, scenarios = with_new_commands(earlier, target, declared), {}
        saved.notes.append("Kept the earlier target and scenarios, and only added any new commands.")
    texts: dict[str, str] = {}
    for name, scenario in scenarios.items():
        text = _scenario(Scenario(*scenario))
        for file in _file_names(name):
            present = _text_of(folder / file)
            if file not in texts and present in (None, text, drafted.get(file)):
                texts[file] = text
                break
            saved.notes.append(f"Kept {folder / file} as you have it.")
            if drafted.get(file) == text:  # it is an edit of this very scenario
                break
        saved.scenarios[name] = folder / file
    record = _Record(1, drafted | texts | {MANIFEST: target})
    if mine is not None:
        merged = merge(drafted.get(MANIFEST), mine, target, lambda text: _loads(folder, text))
        record.files[MANIFEST] = merged.base
        if only_adds and MANIFEST not in drafted:  # it holds the user's edits, which are no draft
            del record.files[MANIFEST]
        saved.notes.extend(_told(merged, has_record=MANIFEST in drafted))
        target = merged.text.replace("\n", "\r\n") if "\r\n" in read_text(folder / MANIFEST) else merged.text
    # The record goes last. If it is behind, init's changes pass for the user's, and nothing is lost.
    _write_all(folder, texts | {MANIFEST: target, RECORD: json.dumps(unstructure(record), indent=1) + "\n"})
    return saved


def _file_names(name: str) -> Iterator[str]:
    stem = name.removesuffix(".toml")
    yield f"{stem}.toml"
    yield from (f"{stem}-{number}.toml" for number in itertools.count(2))


def _text_of(path: Path) -> str | None:
    """The same, whatever line endings an editor or a checkout gave it."""
    if not os.path.lexists(path):
        return None
    return read_text(path).replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n") + "\n"


def _drafted(folder: Path) -> dict[str, str]:
    if not os.path.lexists(path := folder / RECORD):
        return {}
    fix = f"Restore {path}, or delete it, and init will only add to the target."
    try:
        data = read_document(path).data
        if data.get("format", 1) != 1:
            raise InputError(f"{path}: format {data['format']!r} needs a later loopwalk.")
        files = structure(data, _Record).files
        tomllib.loads(files.get(MANIFEST, ""))
    except InputError as error:
        raise InputError(*error.errors, fix) from None
    except (ShapeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{path}: {error}", fix) from None
    return files


def _loads(folder: Path, manifest: str) -> bool:
    try:
        load_target(str(folder.absolute()), manifest=manifest)
    except InputError:
        return False
    return True


def _told(merged: Merged, *, has_record: bool) -> Iterator[str]:
    if not has_record:
        yield f"There was no {RECORD} to tell your edits by, so init only added to {MANIFEST}."
    if merged.kept:
        yield f"Kept your edits to {MANIFEST}: {some(merged.kept, 20)}."
    if merged.held_back:
        yield f"Not updated, since what was learnt does not fit your edits: {some(merged.held_back, 20)}."


def _write_all(folder: Path, texts: Mapping[str, str]) -> None:
    replaced: dict[Path, bytes | None] = {}
    try:
        for name, text in texts.items():
            path = folder / name
            replaced[path] = path.read_bytes() if path.is_file() else None
            write_atomic(path, text)
    except BaseException:
        for path, content in replaced.items():
            with suppress(HarnessError, OSError):
                path.unlink() if content is None else write_atomic(path, content)
        raise


def _shown(tool: Tool) -> str:
    return comment(tool.name)[2:-1]


def _target(folder: Path, tool: Tool, learnt: TargetDraft) -> str:
    draft = TargetDraft()
    own: dict[str, Any] = {"name": tool.name, "command": tool.command(folder), **tool.containment}
    if tool.pass_env:
        own["pass_env"] = list(tool.pass_env)
    if tool.timeout > TargetSpec().timeout:
        own["timeout"] = tool.timeout
    for key, value in own.items():
        note = "A call can write only in its workspace, and reaches no network." if key == "contain" else ""
        draft.seen((), key, value, note)
    for key, value in tool.engine.items():
        draft.seen(("engine",), key, value)
    for table, declarations in learnt.tables.items():
        draft.tables.setdefault(table, {}).update(declarations)
    return _HEADER.format(signature=_SIGNATURE, name=_shown(tool)) + _untried(learnt.untried) + draft.text()


def _untried(left: Sequence[str]) -> str:
    lines = [
        f"{_ENDED_EARLY}, so declarations may be missing. It left out:",
        *(f"- {what}" for what in left),
    ]
    return "".join(map(comment, lines)) + "\n" if left else ""


def _scenario(scenario: Scenario) -> str:
    parts = [assignment("description", scenario.description)]
    for index, step in enumerate(scenario.steps):
        parts.append("\n[[steps]]\n")
        for key, value in unstructure(step).items():
            if key == "provokes" and index in scenario.shows:
                parts.append(
                    comment(f"{scenario.shows[index]}. Delete the next line to make that fail the run.")
                )
            parts.append(assignment(key, value))
    return "".join(parts)
