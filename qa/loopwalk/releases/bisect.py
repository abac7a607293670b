"""Finding the commit at which a repro starts or stops showing its defect."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from loopwalk.errors import InputError
from loopwalk.process.git import git
from loopwalk.target.git_build import commit_of
from loopwalk.triage.replay import Answer


class Culprits(NamedTuple):
    commits: list[str]  # more than one if some could not be tested; none if the two ends do not differ
    old: Answer
    new: Answer


def bisect(repository: Path, old_ref: str, new_ref: str, answer_at: Callable[[str], Answer]) -> Culprits:
    """Git chooses each commit as for `git bisect`, but no checkout is changed."""
    old, new = (commit_of(repository, ref) for ref in (old_ref, new_ref))
    if not _between(repository, [old], new):
        raise InputError(f"{new_ref} has no commit that {old_ref} lacks. Give the older one first.")
    at_old, at_new = answer_at(old), answer_at(new)
    if at_old is at_new or Answer.STILL_FAILS not in (at_old, at_new) or at_new is Answer.COULD_NOT_TELL:
        return Culprits([], at_old, at_new)
    before, tried = [old], {new}
    while True:
        candidates = _between(repository, before, new)
        if (commit := next((commit for commit in candidates if commit not in tried), None)) is None:
            return Culprits(candidates, at_old, at_new)
        tried.add(commit)
        if (answer := answer_at(commit)) is at_new:
            new = commit
        elif answer is not Answer.COULD_NOT_TELL:
            before.append(commit)


def _between(repository: Path, before: list[str], new: str) -> list[str]:
    """Those that halve the rest best come first."""
    lines = git(repository, "rev-list", "--bisect-all", new, "--not", *before, "--").decode(errors="replace")
    return [line.split()[0] for line in lines.splitlines()]


def subject_of(repository: Path, commit: str) -> str:
    return git(repository, "log", "-1", "--format=%h %s", commit, "--").decode(errors="replace").strip()
