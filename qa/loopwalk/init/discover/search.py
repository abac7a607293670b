"""A best-first search over states and values, in rounds.

Every goal picks its next call from what earlier rounds found, and the results are taken in the goals' order.
So the number of jobs and the speed of each call change nothing.
"""

import math
import shutil
from collections import Counter
from collections.abc import Sequence

import attrs

from loopwalk.init.discover import names
from loopwalk.init.discover.calls import Caller, Job, Made
from loopwalk.init.discover.goal import Attempt, Goal, Success
from loopwalk.init.discover.grading import Grade, Grader
from loopwalk.init.discover.reading import Surface
from loopwalk.init.discover.refusals import Refusal
from loopwalk.init.discover.states import State
from loopwalk.init.discover.surface import Subcommand
from loopwalk.init.discover.values import fresh_word, input_text
from loopwalk.model.step import Step
from loopwalk.text import counted

_BAND = 1.0  # a round makes the calls that cost at most this much more than the cheapest
_HEAD_START = 3
_LEAST_RELATED = 0.7  # the overlap of words below which even the closest subcommand is only partly related
_MOST_STATES = 12  # that one goal looks at in a round


@attrs.define
class Search:
    caller: Caller
    surface: Surface
    grader: Grader
    states: list[State]  # the user's own first, with the last of them in front
    leading: tuple[str, ...]  # options that the user typed before every subcommand
    _has_repository: bool = False
    _rarity: dict[str, float] = attrs.field(init=False)

    @_rarity.default
    def _weigh_words(self) -> dict[str, float]:
        every = self.surface.subcommands
        uses = Counter(word for each in every for word in names.stems(f"{each.label} {each.summary}"))
        return {
            word: math.log((len(every) + 1) / count) / math.log(len(every) + 1)
            for word, count in uses.items()
        }

    def run(self, goals: Sequence[Goal], title: str) -> None:
        said = self.caller.executor.counter.calls
        while not self.caller.stopped and (chosen := self._round(goals)):
            made = self.caller.make([self._job(goal, attempt) for goal, attempt in chosen])
            for (goal, attempt), result in zip(chosen, made, strict=True):
                if result is not None:
                    self._take(goal, attempt, result)
            if (calls := self.caller.executor.counter.calls) >= said + 40:
                said, working = calls, sum(goal.best is not None for goal in goals)
                self.caller.say(f"{title}: {working} of {len(goals)} work, after {counted(calls, 'call')}")

    def _round(self, goals: Sequence[Goal]) -> list[tuple[Goal, Attempt]]:
        offers = [
            (goal, attempt)
            for goal in goals
            if goal.is_open and (attempt := goal.next_attempt(self._states_for(goal)))
        ]
        # `drop-view` waits for the first tries of `create-view`.
        making = [
            names.nouns(goal.subcommand)
            for goal, _ in offers
            if names.makes(goal.subcommand) and not goal.best and len(goal.refusals) < _HEAD_START
        ]
        offers = [
            (goal, attempt)
            for goal, attempt in offers
            if names.makes(goal.subcommand)
            or not any(nouns and nouns <= names.nouns(goal.subcommand) for nouns in making)
        ]
        if first := [(goal, attempt) for goal, attempt in offers if goal.is_new]:
            return first
        # A goal that has a call already waits, since the others may yet make the state that it needs.
        offers = [(goal, attempt) for goal, attempt in offers if goal.best is None] or offers
        least = min((attempt.cost for _, attempt in offers), default=0)
        return [(goal, attempt) for goal, attempt in offers if attempt.cost <= least + _BAND]

    def _states_for(self, goal: Goal) -> list[tuple[float, State]]:
        overlaps = {state.maker: self._overlap(goal, state.maker) for state in self.states if state.maker}
        most = max([_LEAST_RELATED, *overlaps.values()])
        needs_repository = any(refusal.wants_repository for refusal in goal.refusals)
        costs = []
        for at, state in enumerate(self.states):
            if state.maker is None:
                cost = 1.5 + 0.1 * at if at else 0.5 if state.stored else 1.0
            elif state.maker is goal.subcommand:
                continue
            else:
                # With no commands from the user, a state that holds something beats the empty project.
                cost = 2.5 if self.states[0].stored else 1.5 - 0.3 * min(len(state.stored), 3)
                cost += 2 * names.undoes(state.maker) - 2.5 * overlaps[state.maker] / most
            costs.append((cost + 5 * (needs_repository and ".git" not in state.world.entries), state))
        return sorted(costs, key=lambda pair: pair[0])[:_MOST_STATES]

    def _overlap(self, goal: Goal, maker: Subcommand) -> float:
        """How many rare words a subcommand, and its refusals, share with another."""
        own = goal.subcommand
        reasons = dict.fromkeys(refusal.gist for refusal in goal.refusals)
        said = names.stems(" ".join([own.label, own.summary, *reasons]))
        shared = sum(
            self._rarity[word] ** 2 for word in names.stems(f"{maker.label} {maker.summary}") if word in said
        )
        named = sum(self._rarity[word] for word in sorted(names.nouns(own) & names.nouns(maker)))
        named += own.label.removeprefix("un") == maker.label
        weight = 0.0 if maker is own else 1.0 if names.makes(maker) else 0.5
        return weight * (shared + 2 * named)

    def _job(self, goal: Goal, attempt: Attempt) -> Job:
        own = goal.subcommand
        stdin = input_text(fresh_word(own, attempt.state, 9), own.opening) if goal.gives_input else None
        leading = () if set(self.leading[:1]) & set(attempt.argv) else self.leading
        writes = (value.write for value in attempt.values if value.write)
        return Job(attempt.state.world, (*writes, self.caller.step((*leading, *attempt.argv), stdin)))

    def _take(self, goal: Goal, attempt: Attempt, made: Made) -> None:
        goal.spend(attempt)
        if why := self.grader.why_left_out(made):
            goal.left_out = why
        if why or not isinstance(made, tuple):
            return
        state, (*writes, call) = attempt.state, made
        for write in writes:
            state = state.then(write, {})
        grade = self.grader.grade(goal.subcommand, state, call)
        if grade is Grade.REFUSED:
            goal.refused(attempt, refusal := Refusal.of(call), self.surface.program)
            if refusal.wants_repository:
                self._add_repository()
            return
        shift = len(call.argv) - len(attempt.argv)
        parameters = {at + shift: parameter for at, parameter in attempt.parameters.items()}
        goal.succeeded(attempt, Success(goal.subcommand, state, call, parameters, grade))
        after = attrs.evolve(
            state.then(call, parameters, goal.subcommand), maker=goal.subcommand, depth=state.depth + 1
        )
        if self.grader.changed(call) and not names.reads(goal.subcommand):
            self.states.append(self._with_second(after, attempt) if names.makes(goal.subcommand) else after)
        elif state.maker and any(known.source == "id" for known in after.known[: -len(state.known)]):
            # A write may not print the id that it made, while a read does.
            self.states.append(attrs.evolve(after, maker=state.maker))

    def _with_second(self, state: State, attempt: Attempt) -> State:
        """With a second entry, which a subcommand that joins two needs. The user's own walk has several."""
        call = state.path[-1]
        words = {value.text for value in attempt.values if value.fresh and value.text.isalpha()}
        if self.states[0].stored or not words or state.maker is None:
            return state
        argv = [
            fresh_word(state.maker, state, at) if word in words else word for at, word in enumerate(call.argv)
        ]
        second = self.caller.one(state.world, attrs.evolve(call.step, run=tuple(argv)))
        if second is None or self.grader.grade(state.maker, state, second) is not Grade.WORKED:
            return state
        shift = len(call.argv) - len(attempt.argv)
        return state.then(second, {at + shift: parameter for at, parameter in attempt.parameters.items()})

    def _add_repository(self) -> None:
        start, path = self.states[0], self.caller.executor.engine.search_path
        if self._has_repository or ".git" in start.world.entries or not shutil.which("git", path=path):
            return
        self._has_repository = True
        made = self.caller.one(start.world, Step(exec=("git", "init", "-q"), outcome="any"))
        if made and made.result.ok:
            self.states.insert(0, start.then(made, {}))
