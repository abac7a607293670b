"""Asking one release about what only the other showed, where its own walks may have missed it."""

import attrs

from loopwalk.judge.repro import repro_of
from loopwalk.model.run import Run
from loopwalk.runner.bench import Bench
from loopwalk.triage.replay import Answer, replay


def cross_checked(run: Run, bench: Bench, other: Run) -> Run:
    """`run`, with `reruns` for the groups that only `other` has, and met by luck or on a side walk."""
    own, reruns = {finding.group for finding in run.findings}, dict(run.reruns)
    for group in other.groups:
        example = group.example
        by_search = all(one.branch or one.depends_on_luck for one in group.findings)
        if by_search and group.id not in own and not example.provoked:
            result = replay(bench, repro_of(example, other.history(example)))
            if result.answer is not Answer.COULD_NOT_TELL:
                reruns[group.id] = (int(result.answer is Answer.STILL_FAILS), result.tries)
    return attrs.evolve(run, reruns=reruns)
