"""Telling whether a call worked, and how much of its work it did."""

import posixpath
import re
from enum import IntEnum

import attrs

from loopwalk.errors import HarnessError
from loopwalk.init.discover import names
from loopwalk.init.discover.calls import Made
from loopwalk.init.discover.help_text import plain
from loopwalk.init.discover.screening import NETWORK
from loopwalk.init.discover.states import State
from loopwalk.init.discover.surface import Subcommand
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.model.result import Kind
from loopwalk.target.blocks import BlockedError, attempt

_USAGE = re.compile(r"(?im)^\s*(usage|synopsis)\b\s*(:|$)")
_REFUSAL = re.compile(
    r"(?i)\b(error|invalid|unknown|unrecogni[sz]ed|unable to|cannot|can't|could not|couldn't"
    r"|not found|no such|does ?n[o']t exist|missing|required|must|failed|went wrong"
    r"|not in an? |not an? |no \w+ (was|were) given)\b"
)
_NOTHING = re.compile(r"[\s\[\]{}]*|null\s*")
_SCRATCH = ("$TMPDIR/", "~/.cache/")


class Grade(IntEnum):
    REFUSED = 0
    IDLE = 1  # it succeeded, and neither changed nor printed anything
    ANSWERED = 2  # it printed something, which may be that there was nothing to do
    WORKED = 3  # it changed files, or showed what the state holds


@attrs.frozen
class Grader:
    """It knows what the tool does on any call, which therefore says nothing about one."""

    help: str = ""
    noisy: frozenset[str] = frozenset()  # files, and folders that get a new file, as for a log
    connects: bool = False

    @classmethod
    def after(cls, asked: RecordedCall | None) -> "Grader":
        """`asked` is a second call for help, so it is not the one that makes the store."""
        if asked is None:
            return cls()
        noisy = {
            name if old else posixpath.dirname(name)
            for name, old, new in asked.changes
            if new and new.kind == "file" and not new.same_content(old)
        }
        return cls(plain(asked.stdout).strip(), frozenset(noisy - {"", "~"}), bool(asked.result.blocked))

    def changed(self, call: RecordedCall) -> bool:
        may_only_look = call.runs_tool and call.stdout and not any(map(names.says_make, call.argv[:2]))
        return any(
            not (old and old.same_content(new))
            and not f"{name}/".startswith(_SCRATCH)
            and self.noisy.isdisjoint((name, posixpath.dirname(name)))
            for name, old, new in call.changes
            if not (new and new.kind == "folder" and may_only_look)
        )

    def grade(self, subcommand: Subcommand, state: State, call: RecordedCall) -> Grade:
        if not call.ok:
            return Grade.REFUSED
        said = plain(call.stdout + call.stderr).strip()
        pages = (page.strip() for page in (self.help, subcommand.page) if page.count("\n") > 2)
        if _USAGE.search(said[:400]) or any(page in said for page in pages):
            return Grade.REFUSED
        changed = self.changed(call)
        own = said  # without sentences of the user's, which may have any word
        for value in (*call.argv, *(known.text for known in state.known if known.source == "argument")):
            own = own.replace(value, "") if " " in value else own
        complains = call.data is None and said.count("\n") < 3 and _REFUSAL.search(own)
        # A tool may make its store before it refuses.
        if complains and not (
            changed and any(old for _, old, new in call.changes if new and new.kind == "file")
        ):
            return Grade.REFUSED
        # The first call of all may only have made the store.
        may_be_first_use = not state.path and call.argv == subcommand.words and not names.makes(subcommand)
        if changed and not names.reads(subcommand) and not may_be_first_use:
            return Grade.WORKED
        if _NOTHING.fullmatch(said):
            return Grade.IDLE
        shows = any(text in call.said for text in state.stored.difference(call.argv))
        return Grade.WORKED if shows and not names.writes(subcommand) else Grade.ANSWERED

    def why_left_out(self, made: Made) -> str:
        """Empty unless it must not be called again."""
        if isinstance(made, BlockedError):
            is_network = made.blocked.what == "connection"
            return NETWORK if is_network else f"containment blocked {attempt(made.blocked)}"
        if isinstance(made, HarnessError):
            return ""
        if made[-1].result.kind is Kind.TIMEOUT:
            return "it did not end in time"
        return NETWORK if made[-1].result.blocked and not self.connects else ""
