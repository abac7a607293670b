"""Running the given commands again, to see what one walk cannot show. No other command is ever run."""

import time
from collections.abc import Sequence

import attrs

from loopwalk.errors import InputError
from loopwalk.execute.executor import Executor
from loopwalk.init import words
from loopwalk.init.captures import Captures
from loopwalk.init.take import Take
from loopwalk.model.step import Step
from loopwalk.runner.run import threads
from loopwalk.scenario.plan import Planned
from loopwalk.state.world import World
from loopwalk.walk.script import transitions

_TICK_SECONDS = 1.1  # most tools stamp whole seconds
_MOST_READS = 16
_MOST_STATES = 24


@attrs.frozen
class Survey:
    takes: Sequence[Take]
    captures: Captures
    setup: int  # how many steps only prepare the project
    later: dict[Take, Take]  # each call again, on the same files, a second later
    second: dict[Take, Take]  # each call's counterpart in a second walk from the start
    repeats: dict[Take, Take]  # each call that changed files, made again at once
    answers: dict[tuple[tuple[str, ...], object], Take]  # each read, by argv, in each state of the walk
    opener: Take | None  # a read that was put into the set-up, to make the store

    @property
    def calls(self) -> list[Take]:
        return [take for take in self.takes if take.is_call]

    @property
    def states(self) -> list[World]:
        return _states(self.takes, self.setup)

    def only_prepares(self, take: Take) -> bool:
        return take in self.takes[: self.setup] and take is not self.opener

    def answer(self, argv: tuple[str, ...], world: World) -> Take | None:
        return self.answers.get((argv, world.state))

    def observations(self, calls: Sequence[Take]) -> list[Take]:
        """These calls, and the same arguments in every other state where they were tried."""
        argvs = {take.argv for take in calls}
        return [*calls, *(take for (argv, _), take in self.answers.items() if argv in argvs)]


def survey(executor: Executor, takes: Sequence[Take], jobs: int) -> Survey:
    if not any(take.ok for take in takes):
        raise InputError(_nothing_worked([take for take in takes if take.is_call]))
    setup, opener = _setup_length(takes), None
    if opened := _opened(executor, takes, setup):
        takes, opener, setup = opened, opened[setup], setup + 1
    ended, calls = time.monotonic(), [take for take in takes if take.is_call]
    reads = list({take.argv: take.step for take in calls if _may_read(take)}.values())[:_MOST_READS]
    cells = [(world, step) for world in _states(takes, setup) for step in reads]
    writes = [take for take in calls if take.ok and take.changes]
    with threads(executor, jobs) as pool:

        def run(attempt: Executor, starts: Sequence[tuple[World, Step]]) -> list[Take]:
            return list(pool.map(lambda start: Take.of(attempt, *start), starts))

        answers = {(take.argv, take.before.state): take for take in run(executor, cells)}
        repeats = run(executor, [(take.after, take.step) for take in writes])
        time.sleep(max(0, ended + _TICK_SECONDS - time.monotonic()))
        later = dict(
            zip(
                calls, run(executor.uncached("later"), [(one.before, one.step) for one in calls]), strict=True
            )
        )
    captures = Captures.of(takes, later)
    walked = transitions(executor.uncached("second"), map(Planned, captures.steps(takes)), {})
    second = {
        take: Take(transition)
        for take, transition in zip(takes, walked, strict=True)
        if take.is_call and transition.outcomes
    }
    repeated = dict(zip(writes, repeats, strict=True))
    return Survey(takes, captures, setup, later, second, repeated, answers, opener)


def _opened(executor: Executor, takes: Sequence[Take], setup: int) -> list[Take] | None:
    """The walk again with a read in front, if the tool makes its store on whichever call comes first.

    Otherwise every read would seem to write, and a greeting on first use would spoil its format.
    """
    if any(take.is_call for take in takes[:setup]):
        return None
    blank = takes[setup].before
    reads = [take for take in takes if take.ok and _may_read(take) and not take.changes]
    # The opener is still seen to write, so it is the read with the least to lose: plain, and in prose.
    reads.sort(key=lambda take: (take.data is not None, len(take.stdout.split()) == 1, len(take.argv)))
    tried = (Take.of(executor, blank, take.step) for take in reads[:_MOST_READS])
    opener = next((take for take in tried if take.ok and _makes_store(take, takes[-1].after)), None)
    if opener is None:
        return None
    again = executor.uncached("ids")
    later = {take: Take.of(again, take.before, take.step) for take in takes if take.is_call}
    steps = Captures.of(takes, later).steps(takes)
    steps.insert(setup, steps[[take.step for take in takes].index(opener.step)])
    steps[setup] = attrs.evolve(steps[setup], capture={})
    walked = list(transitions(executor, map(Planned, steps), {}))
    if any(transition.record.fault or transition.record.skipped for transition in walked):
        return None
    opened = list(map(Take, walked))
    same = [take.ok for take in takes] == [take.ok for take in (*opened[:setup], *opened[setup + 1 :])]
    return opened if same else None


def _makes_store(take: Take, last: World) -> bool:
    return any(
        not old and new and new.kind == "file" and name in last.entries and not words.SCRAP.match(name)
        for name, old, new in take.changes
    )


def _nothing_worked(calls: Sequence[Take]) -> str:
    if not calls:
        return "the tool was given no command. Give a few that write, and a few that read."
    said = (calls[0].stderr or calls[0].stdout).strip()[-400:]
    return (
        f"none of the commands succeeded. The first said:\n{said}\n"
        "They run in an empty project, with an empty HOME and no input. Start with the commands that set "
        "the tool up, and give it variables with `export NAME=VALUE` lines or --pass-env."
    )


def _may_read(take: Take) -> bool:
    leading = [word for word in take.argv if " " not in word][:3]
    if words.has(leading[:1], words.WRITES) or (take.changes and words.has(leading, words.WRITES)):
        return False
    return words.has(leading, words.READS) or (not take.changes and not words.has(leading, words.WRITES))


def _setup_length(takes: Sequence[Take]) -> int:
    """Through the first `init`, if it comes before any other change that the tool makes."""
    first = next((at for at, take in enumerate(takes) if take.ok and take.changes), 0)
    if words.has(takes[first].argv[:2], words.STARTS) and first + 1 < len(takes):
        return first + 1
    return next(at for at, take in enumerate(takes) if take.is_call)


def _states(takes: Sequence[Take], setup: int) -> list[World]:
    worlds = (takes[setup].before, *(take.after for take in takes[setup:]))
    return list({world.state: world for world in worlds}.values())[:_MOST_STATES]
