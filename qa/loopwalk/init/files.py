"""The two files that init writes. It never replaces one."""

import os
from collections.abc import Sequence
from pathlib import Path

from loopwalk.documents.convert import unstructure
from loopwalk.documents.names import MANIFEST
from loopwalk.documents.write import assignment
from loopwalk.errors import HarnessError, InputError
from loopwalk.init.draft import TargetDraft, comment
from loopwalk.init.infer import Proposal
from loopwalk.init.tool import Tool
from loopwalk.init.trial import TrialResult
from loopwalk.model.target import TargetSpec
from loopwalk.storage import write_atomic

SCENARIO = "first-walk.toml"
_HEADER = """\
# `loopwalk init` wrote this by watching {name}. It is yours to edit.
# A GUESS fits all that init saw. If a finding blames something that is meant to be so, correct the guess.
# A SUGGESTION is off until you remove the # before its lines.
# `loopwalk list` on this folder shows what else could be declared.

"""


def check_free(folder: Path) -> None:
    if taken := [folder / name for name in (MANIFEST, SCENARIO) if os.path.lexists(folder / name)]:
        raise InputError(f"{taken[0]} exists, and init overwrites nothing. Choose another folder with --out.")
    parent = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise InputError(f"{parent} is not a folder that you can write to. Choose another with --out.")


def write_files(folder: Path, tool: Tool, proposal: Proposal, trial: TrialResult) -> None:
    """Both files or neither."""
    texts = {SCENARIO: _scenario(proposal, trial), MANIFEST: _target(folder, tool, proposal)}
    check_free(folder)  # a session at the prompt can take a while
    try:
        for name, text in texts.items():
            write_atomic(folder / name, text)
    except HarnessError:
        (folder / SCENARIO).unlink(missing_ok=True)
        raise


def _target(folder: Path, tool: Tool, proposal: Proposal) -> str:
    draft = TargetDraft()
    draft.seen((), "name", tool.name)
    draft.seen((), "command", tool.command(folder))
    for key, value in tool.containment.items():
        note = "A call can write only in its workspace, and reaches no network." if key == "contain" else ""
        draft.seen((), key, value, note)
    if tool.pass_env:
        draft.seen((), "pass_env", list(tool.pass_env))
    if tool.timeout > TargetSpec().timeout:
        draft.seen((), "timeout", tool.timeout)
    for key, value in tool.engine.items():
        draft.seen(("engine",), key, value)
    if not tool.engine and any(
        command.literals == ["--version"] and command.successes for command in proposal.commands
    ):
        draft.seen(("engine",), "version", {"run": ["--version"], "select": "text"})
    for table, declarations in proposal.declarations().tables.items():
        draft.tables.setdefault(table, {}).update(declarations)
    return _HEADER.format(name=comment(tool.name)[2:-1]) + _untried(proposal.draft.untried) + draft.text()


def _untried(left: Sequence[str]) -> str:
    lines = [
        "init's budget ended early, so declarations may be missing. It left out:",
        *(f"- {what}" for what in left),
    ]
    return "".join(map(comment, lines)) + "\n" if left else ""


def _scenario(proposal: Proposal, trial: TrialResult) -> str:
    parts = [assignment("description", "The commands that `loopwalk init` was given")]
    for index, step in list(enumerate(proposal.steps))[proposal.setup :]:
        parts.append("\n[[steps]]\n")
        for key, value in unstructure(step).items():
            if key == "provokes":
                parts.append(
                    comment(f"{trial.shown[index].title}. Delete the next line to make that fail the run.")
                )
            parts.append(assignment(key, value))
    return "".join(parts)
