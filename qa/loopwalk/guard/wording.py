"""What the agent and the user are told about an unvalidated turn."""

import json
import shlex
from contextlib import suppress

from loopwalk.errors import LoopwalkError
from loopwalk.guard.policy import Policy
from loopwalk.guard.program import own_command
from loopwalk.text import counted, one_line
from loopwalk.validate.base import find_base, same_as_base
from loopwalk.validate.repo import Repo
from loopwalk.validate.scope import FileClass

_NAMED = 20  # hosts cut messages at 10,000 characters
_COMPARED = 500  # more names might not fit on git's command line


def reason(repo: Repo, policy: Policy, changed: dict[str, FileClass]) -> str:
    files = "\n".join(f"  {name}" for name in _names(changed, _NAMED))
    if FileClass.CODE not in changed.values():
        return (
            f"This turn changed only CI files, which no local run can certify:\n{files}\n"
            "Tell the user that they are unverified until CI has run."
        )
    command = policy.command or shlex.join([*own_command(), "validate"])
    if not policy.command and _outside_the_change(repo, policy, changed):
        command += " --all"
    return (
        f"This turn changed code that has not passed validation:\n{files}\n"
        f"Run this shell command, and fix what it reports:\n  cd {shlex.quote(str(repo.root))} && {command}\n"
        "If it cannot pass, tell the user plainly that the change is not validated, and why."
    )


def let_through(changed: dict[str, FileClass]) -> str:
    return (
        f"loopwalk guard: this turn ends with changes that are not validated: {', '.join(_names(changed, 5))}"
    )


def _names(changed: dict[str, FileClass], most: int) -> list[str]:
    # An odd name is quoted, so that it cannot be read as part of the advice.
    names = [
        one_line(path if path.isprintable() and " " not in path else json.dumps(path, ensure_ascii=False))
        for path in list(changed)[:most]
    ]
    return names + ([f"and {counted(len(changed) - most, 'other')}"] if len(changed) > most else [])


def _outside_the_change(repo: Repo, policy: Policy, changed: dict[str, FileClass]) -> bool:
    """Work committed on a main line with no upstream is no longer in the change, and chooses no check."""
    code = [path for path, kind in changed.items() if kind == FileClass.CODE]
    with suppress(LoopwalkError, OSError):
        return len(code) > _COMPARED or bool(same_as_base(repo, find_base(repo, policy.main), code))
    return False
