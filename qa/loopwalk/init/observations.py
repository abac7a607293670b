"""Running the given commands again, to see what one walk cannot show. No other command is ever run."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import attrs

from loopwalk.errors import InputError
from loopwalk.execute.executor import Executor
from loopwalk.execute.sharing import Stopped
from loopwalk.init import words
from loopwalk.init.captures import Captures
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.runner.run import threads
from loopwalk.scenario.plan import Planned
from loopwalk.state.world import World
from loopwalk.walk.script import transitions

_TICK_SECONDS = 1.1  # most tools stamp whole seconds
_MOST_READS = 16
_MOST_STATES = 24
_POLL_SECONDS = 0.02
# What init does after the given commands, in the words of its note on what a budget left out.
FIRST_USE = "the test of whether a first call makes the store"
READ = "reads in other states"
REPEAT = "repeats of writes"
LATER = "the same calls a second later"
SECOND = "a second walk"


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
    left: dict[str, list[RecordedCall]]  # what the budget stopped, by kind, with the given calls it was for

    def was_read(self, world: World) -> bool:
        """No read of this state was left out."""
        return all(self.answer(call.argv, world) for call in self.left.get(READ, ()))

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


class _Retry(NamedTuple):
    """One more call of a given command."""

    kind: str
    call: RecordedCall
    world: World


def observe(
    searching: Executor, recorded: Sequence[RecordedCall], jobs: int, *, limited: bool = False
) -> Observations:
    """With `limited`, the calls are made breadth first, since the budget may stop them."""
    if not any(call.ok for call in recorded):
        raise InputError(_nothing_worked([call for call in recorded if call.runs_tool]))
    executor, setup, first_use_read = searching.real(), _setup_length(recorded), None
    left: dict[str, list[RecordedCall]] = {}
    try:
        if rewalked := _with_first_use_read(executor, recorded, setup):
            recorded, first_use_read, setup = rewalked, rewalked[setup], setup + 1
    except Stopped:
        left[FIRST_USE] = []
    calls = [call for call in recorded if call.runs_tool]
    reads = list({call.argv: call for call in calls if _may_read(call)}.values())[:_MOST_READS]
    retries = [
        *(_Retry(READ, call, world) for world in _states(recorded, setup) for call in reads),
        *(_Retry(REPEAT, call, call.after) for call in calls if call.ok and call.changes),
        *(_Retry(LATER, call, call.before) for call in calls),
    ]
    ordered = _breadth_first(retries) if limited else retries
    results = _results(searching, ordered, jobs)
    if searching.warm and searching.warm.off and searching.was_warm:  # nothing may rest on its answers
        results = _results(executor, ordered, jobs)
    made: dict[str, list[tuple[RecordedCall, RecordedCall]]] = {READ: [], REPEAT: [], LATER: []}
    for retry in retries:
        if result := results[retry]:
            made[retry.kind].append((retry.call, result))
        else:
            left.setdefault(retry.kind, []).append(retry.call)
    answers = {(answer.argv, answer.before.state): answer for _, answer in made[READ]}
    # A call that was not made again stands for itself, and so shows no difference.
    later = {call: call for call in calls} | dict(made[LATER])
    captures = Captures.of(recorded, later)
    second = {}
    try:
        walk = transitions(executor.uncached("second"), map(Planned, captures.steps(recorded)), {})
        for call, transition in zip(recorded, walk, strict=True):
            if transition.blocked:
                raise transition.blocked
            if call.runs_tool and transition.outcomes:
                second[call] = RecordedCall(transition)
    except Stopped:
        left[SECOND] = []
    repeats = dict(made[REPEAT])
    return Observations(recorded, captures, setup, later, second, repeats, answers, first_use_read, left)


def _results(executor: Executor, retries: Sequence[_Retry], jobs: int) -> dict[_Retry, RecordedCall | None]:
    """None for a call that the budget stopped."""
    tick, again = time.monotonic() + _TICK_SECONDS, executor.real().uncached("later")

    def result_of(retry: _Retry) -> RecordedCall | None:
        while retry.kind == LATER and time.monotonic() < tick and not executor.counter.interrupted:
            time.sleep(_POLL_SECONDS)
        with suppress(Stopped):
            return RecordedCall.of(again if retry.kind == LATER else executor, retry.world, retry.call.step)
        return None

    with threads(executor, jobs) as pool:
        return dict(zip(retries, pool.map(result_of, retries), strict=True))


def _breadth_first(retries: Sequence[_Retry]) -> list[_Retry]:
    """Each kind of call on each command, before any has a second."""
    turns = Counter[tuple[str, tuple[str, ...]]]()

    def turn(retry: _Retry) -> int:
        subject = retry.kind, retry.call.argv if retry.kind == READ else retry.call.argv[:1]
        turns[subject] += 1
        return turns[subject]

    numbered = {retry: turn(retry) for retry in retries}
    return sorted(retries, key=numbered.__getitem__)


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
