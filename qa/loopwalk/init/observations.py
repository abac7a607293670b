"""Running the given commands again, to see what one walk cannot show. No other command is ever run."""

import time
from collections.abc import Sequence

import attrs

from loopwalk.errors import InputError
from loopwalk.execute.executor import Executor
from loopwalk.init import words
from loopwalk.init.captures import Captures
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.model.step import Step
from loopwalk.runner.run import threads
from loopwalk.scenario.plan import Planned
from loopwalk.state.world import World
from loopwalk.walk.script import transitions

_TICK_SECONDS = 1.1  # most tools stamp whole seconds
_MOST_READS = 16
_MOST_STATES = 24


@attrs.frozen
class Observations:
    recorded: Sequence[RecordedCall]
    captures: Captures
    setup: int  # how many steps only prepare the project
    later: dict[RecordedCall, RecordedCall]  # each call again, on the same files, a second later
    second: dict[RecordedCall, RecordedCall]  # each call's counterpart in a second walk from the start
    repeats: dict[RecordedCall, RecordedCall]  # each call that changed files, made again at once
    answers: dict[tuple[tuple[str, ...], object], RecordedCall]  # each read, by argv and state
    first_use_read: RecordedCall | None  # a read added to the set-up, because the first call makes the store

    @property
    def calls(self) -> list[RecordedCall]:
        return [call for call in self.recorded if call.runs_tool]

    @property
    def states(self) -> list[World]:
        return _states(self.recorded, self.setup)

    def only_prepares(self, call: RecordedCall) -> bool:
        return call in self.recorded[: self.setup] and call is not self.first_use_read

    def answer(self, argv: tuple[str, ...], world: World) -> RecordedCall | None:
        return self.answers.get((argv, world.state))

    def in_all_states(self, calls: Sequence[RecordedCall]) -> list[RecordedCall]:
        """These calls, and the same arguments in every other state where they were tried."""
        argvs = {call.argv for call in calls}
        return [*calls, *(call for (argv, _), call in self.answers.items() if argv in argvs)]


def observe(executor: Executor, recorded: Sequence[RecordedCall], jobs: int) -> Observations:
    if not any(call.ok for call in recorded):
        raise InputError(_nothing_worked([call for call in recorded if call.runs_tool]))
    setup, first_use_read = _setup_length(recorded), None
    if rewalked := _with_first_use_read(executor, recorded, setup):
        recorded, first_use_read, setup = rewalked, rewalked[setup], setup + 1
    ended, calls = time.monotonic(), [call for call in recorded if call.runs_tool]
    reads = list({call.argv: call.step for call in calls if _may_read(call)}.values())[:_MOST_READS]
    cells = [(world, step) for world in _states(recorded, setup) for step in reads]
    writes = [call for call in calls if call.ok and call.changes]
    with threads(executor, jobs) as pool:

        def run(attempt: Executor, starts: Sequence[tuple[World, Step]]) -> list[RecordedCall]:
            return list(pool.map(lambda start: RecordedCall.of(attempt, *start), starts))

        answers = {(call.argv, call.before.state): call for call in run(executor, cells)}
        repeats = run(executor, [(call.after, call.step) for call in writes])
        time.sleep(max(0, ended + _TICK_SECONDS - time.monotonic()))
        later = dict(
            zip(
                calls,
                run(executor.uncached("later"), [(call.before, call.step) for call in calls]),
                strict=True,
            )
        )
    captures = Captures.of(recorded, later)
    walked = list(transitions(executor.uncached("second"), map(Planned, captures.steps(recorded)), {}))
    if walked[-1].blocked:
        raise walked[-1].blocked
    second = {
        call: RecordedCall(transition)
        for call, transition in zip(recorded, walked, strict=True)
        if call.runs_tool and transition.outcomes
    }
    repeated = dict(zip(writes, repeats, strict=True))
    return Observations(recorded, captures, setup, later, second, repeated, answers, first_use_read)


def _with_first_use_read(
    executor: Executor, recorded: Sequence[RecordedCall], setup: int
) -> list[RecordedCall] | None:
    """The walk again with a read in front, if the tool makes its store on whichever call comes first.

    Without it every read would seem to write, and a greeting on first use would hide a read's output format.
    """
    if any(call.runs_tool for call in recorded[:setup]):
        return None
    blank = recorded[setup].before
    reads = [call for call in recorded if call.ok and _may_read(call) and not call.changes]
    # The chosen read is declared `tidy` and is checked less, so prefer a short command that answers in prose.
    reads.sort(key=lambda call: (call.data is not None, len(call.stdout.split()) == 1, len(call.argv)))
    tried = (RecordedCall.of(executor, blank, call.step) for call in reads[:_MOST_READS])
    first_use_read = next(
        (call for call in tried if call.ok and _makes_store(call, recorded[-1].after)), None
    )
    if first_use_read is None:
        return None
    again = executor.uncached("ids")
    later = {call: RecordedCall.of(again, call.before, call.step) for call in recorded if call.runs_tool}
    steps = Captures.of(recorded, later).steps(recorded)
    steps.insert(setup, steps[[call.step for call in recorded].index(first_use_read.step)])
    steps[setup] = attrs.evolve(steps[setup], capture={})
    walked = list(transitions(executor, map(Planned, steps), {}))
    if any(transition.record.fault or transition.record.skipped for transition in walked):
        return None
    rewalked = list(map(RecordedCall, walked))
    same = [call.ok for call in recorded] == [call.ok for call in (*rewalked[:setup], *rewalked[setup + 1 :])]
    return rewalked if same else None


def _makes_store(call: RecordedCall, last: World) -> bool:
    return any(
        not old and new and new.kind == "file" and name in last.entries and not words.SCRAP.match(name)
        for name, old, new in call.changes
    )


def _nothing_worked(calls: Sequence[RecordedCall]) -> str:
    if not calls:
        return "the tool was given no command. Give a few that write, and a few that read."
    said = (calls[0].stderr or calls[0].stdout).strip()[-400:]
    return (
        f"none of the commands succeeded. The first said:\n{said}\n"
        "They run in an empty project, with an empty HOME and no input. Start with the commands that set "
        "the tool up, and give it variables with `export NAME=VALUE` lines or --pass-env."
    )


def _may_read(call: RecordedCall) -> bool:
    leading = [word for word in call.argv if " " not in word][:3]
    if words.has(leading[:1], words.WRITES) or (call.changes and words.has(leading, words.WRITES)):
        return False
    return words.has(leading, words.READS) or (not call.changes and not words.has(leading, words.WRITES))


def _setup_length(recorded: Sequence[RecordedCall]) -> int:
    """The set-up ends with an `init` call if that is the first to change files, or else before any call."""
    first = next((at for at, call in enumerate(recorded) if call.ok and call.changes), 0)
    if words.has(recorded[first].argv[:2], words.STARTS) and first + 1 < len(recorded):
        return first + 1
    return next(at for at, call in enumerate(recorded) if call.runs_tool)


def _states(recorded: Sequence[RecordedCall], setup: int) -> list[World]:
    worlds = (recorded[setup].before, *(call.after for call in recorded[setup:]))
    return list({world.state: world for world in worlds}.values())[:_MOST_STATES]
