"""Where each coding agent keeps its hooks, and in what shape."""

from typing import Any, NamedTuple

_GIT_ROOT = '"$(git rev-parse --show-toplevel)"'
_TIMEOUT_SECONDS = 30


class Host(NamedTuple):
    title: str
    file: str
    events: tuple[str, str]  # the start and the end of a turn
    root_in_shell: str = _GIT_ROOT
    ticks_a_second: int = 1
    flat: bool = False  # handlers stand directly under an event, with no group around them
    comments: bool = False  # its JSON may have them
    ask: tuple[str, ...] = ()
    next_step: str = ""

    def handler(self, command: str) -> dict[str, Any]:
        handler = {"command": command, "timeout": _TIMEOUT_SECONDS * self.ticks_a_second}
        return handler if self.flat else {"type": "command", **handler}


HOSTS = {
    "claude": Host(
        "Claude Code",
        ".claude/settings.json",
        ("UserPromptSubmit", "Stop"),
        # It stays put when the agent enters a worktree, which has no environment of its own.
        root_in_shell='"${CLAUDE_PROJECT_DIR:-$(git rev-parse --show-toplevel)}"',
        ask=(
            "Bash(git push *)",
            "Bash(git * push *)",
            # A final ` *` also matches no argument at all, but only in a rule with no other `*`.
            "Bash(git * push)",
            "Bash(git merge *)",
            "Bash(git -* merge *)",
            "Bash(git -* merge)",
            "Bash(gh pr merge *)",
            "Bash(* --no-verify)",
            "Bash(* --no-verify *)",
        ),
    ),
    "codex": Host(
        "Codex",
        ".codex/hooks.json",
        ("UserPromptSubmit", "Stop"),
        next_step="Codex skips new hooks until you trust them under /hooks.",
    ),
    "gemini": Host(
        "Gemini CLI",
        ".gemini/settings.json",
        ("BeforeAgent", "AfterAgent"),
        ticks_a_second=1000,
        comments=True,
    ),
    "cursor": Host("Cursor", ".cursor/hooks.json", ("beforeSubmitPrompt", "stop"), flat=True),
}
