"""A git checkout, and the questions that validate and the guard ask about it."""

import os
from pathlib import Path
from typing import NamedTuple

from loopwalk.errors import InputError
from loopwalk.process.git import git, try_git
from loopwalk.validate.scope import Scope


def fields(output: bytes) -> list[str]:
    """What git printed under -z."""
    return os.fsdecode(output).split("\0")[:-1]


def unignored(folder: Path, scope: Scope) -> list[str]:
    """The names that git tracks there, whether or not they are on disk, and those that it would add."""
    tagged = fields(git(folder, "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"))
    return [line[2:] for line in tagged if line[0] != "?" or not scope.is_credential(line[2:])]


class Repo(NamedTuple):
    root: Path
    git_dir: Path  # this worktree's own
    common_dir: Path  # shared by all worktrees

    @property
    def state(self) -> Path:
        return self.git_dir / "loopwalk"

    def ask(self, *args: str) -> str | None:
        """Git's answer, or None where it has none."""
        output = try_git(self.root, *args)
        return None if output.code else os.fsdecode(output.stdout).removesuffix("\n")

    def untracked(self, scope: Scope) -> list[str]:
        """Unignored files that git does not track. A nested repository is one name that ends in a slash."""
        names = fields(git(self.root, "ls-files", "-z", "--others", "--exclude-standard"))
        return [name for name in names if not scope.is_credential(name)]

    def filters(self) -> list[str]:
        """The names of the clean and smudge filters that are configured."""
        keys = self.ask("config", "-z", "--name-only", "--get-regexp", r"^filter\.") or ""
        return sorted({key.removeprefix("filter.").rpartition(".")[0] for key in keys.split("\0") if key})

    def without_filters(self) -> dict[str, str]:
        """Variables that switch off every clean and smudge filter, since git has no flag for it."""
        count = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        env: dict[str, str] = {}
        for driver in (f"filter.{name}" for name in self.filters()):
            for key, value in (("clean", ""), ("smudge", ""), ("process", ""), ("required", "false")):
                env |= {f"GIT_CONFIG_KEY_{count}": f"{driver}.{key}", f"GIT_CONFIG_VALUE_{count}": value}
                count += 1
        return {**env, "GIT_CONFIG_COUNT": str(count)}


def submodules_in(repo: Repo, commit: str) -> dict[str, str]:
    """The commit that each submodule is pinned to."""
    entries = (line.split("\t", 1) for line in fields(git(repo.root, "ls-tree", "-r", "-z", commit)))
    return {path: about.split()[2] for about, path in entries if about.startswith("160000")}


def find_repo(start: Path) -> Repo:
    if not start.is_dir():
        raise InputError(f"{start}: no such folder.")
    questions = ("--show-toplevel", "--absolute-git-dir", "--git-common-dir")
    output = try_git(start, "rev-parse", *questions)
    if output.code:
        raise InputError(
            f"{start}: not inside a git checkout. Change to one, or run `git init`.\n{output.complaint}"
        )
    answers = output.stdout.split(b"\n")[:-1]
    if len(answers) != len(questions):  # a folder's name holds a newline
        answers = [git(start, "rev-parse", question)[:-1] for question in questions]
    return Repo(*((start / os.fsdecode(answer)).resolve() for answer in answers))
