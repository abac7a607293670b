"""Joining found calls, which were made on different branches, into one line of steps."""

from collections.abc import Sequence

import attrs

from loopwalk.init.discover import names
from loopwalk.init.discover.calls import Caller, Job
from loopwalk.init.discover.goal import Success
from loopwalk.init.discover.grading import Grade, Grader
from loopwalk.init.discover.states import State, ids_in
from loopwalk.init.recorded_call import RecordedCall


def joined(
    caller: Caller, grader: Grader, recorded: Sequence[RecordedCall], successes: Sequence[Success]
) -> tuple[RecordedCall, ...]:
    """The user's steps, then writes, reads and removals. A call that no longer works there is left out."""

    def turn(success: Success) -> tuple[int, int]:
        own = success.subcommand
        writes = grader.changed(success.call) and not names.reads(own)
        return 3 if names.undoes(own) else 2 if not writes else 0 if names.makes(
            own
        ) else 1, success.state.depth

    walk, done = list(recorded), set(recorded)
    ids: dict[str, str] = {}  # what each id of a branch is called in the walk
    for success in sorted(successes, key=turn):
        for call in (*success.state.path, success.call):
            if call in done:
                continue
            done.add(call)
            world = walk[-1].after if walk else caller.executor.start
            again = call
            if call.before is not world:
                argv = call.step.run and tuple(ids.get(word, word) for word in call.argv)
                [made] = caller.make([Job(world, (attrs.evolve(call.step, run=argv),))])
                if not isinstance(made, tuple) or (call.runs_tool and grader.why_left_out(made)):
                    continue
                again = made[0]
            if (
                not call.runs_tool
                or grader.grade(success.subcommand, State(world), again) is not Grade.REFUSED
            ):
                ids |= zip(ids_in(call), ids_in(again), strict=False) if grader.changed(call) else ()
                walk.append(again)
    return tuple(walk)
