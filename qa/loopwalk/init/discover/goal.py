"""The search for one working call of one subcommand: what to try next, and what each try teaches."""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import attrs

from loopwalk.init.discover.grading import Grade
from loopwalk.init.discover.refusals import Refusal
from loopwalk.init.discover.screening import why_not_form
from loopwalk.init.discover.states import Known, State, is_usable
from loopwalk.init.discover.surface import Form, Parameter, Subcommand, with_next_argument
from loopwalk.init.discover.values import Slot, Value, fresh_word, values_for
from loopwalk.init.recorded_call import RecordedCall

_STDIN = re.compile(r"(?i)\bread\w*\b[^.]*\bfrom\s+(standard\s+input|stdin)")
_MOST_COMBINATIONS = 60
_MOST_REPEATS = 6  # of one refusal
_TRIES_TO_IMPROVE = {Grade.IDLE: 4, Grade.ANSWERED: 2, Grade.WORKED: 0}


class Attempt(NamedTuple):
    cost: float
    state: State
    form: Form
    values: tuple[Value, ...]  # one for each slot of the form

    @property
    def argv(self) -> tuple[str, ...]:
        return tuple(word for word, _ in self._words())

    @property
    def parameters(self) -> dict[int, Parameter]:
        return {at: parameter for at, (_, parameter) in enumerate(self._words()) if parameter}

    def _words(self) -> Iterator[tuple[str, Parameter | None]]:
        values = iter(self.values)
        for item in self.form:
            if isinstance(item, str):
                yield item, None
            elif item.required:
                yield from ((flag, None) for flag in item.flags[:1])
                yield from ((next(values).text, item) for _ in range(item.arity))


@attrs.frozen(eq=False)
class Success:
    subcommand: Subcommand
    state: State  # just before the call, with any input file written
    call: RecordedCall
    parameters: dict[int, Parameter]
    grade: Grade
    given: bool = False


def slots_of(form: Form) -> list[Slot]:
    slots: list[Slot] = []
    for item in form:
        if isinstance(item, Parameter) and item.required:
            for _ in range(item.arity):
                position = sum(slot.position is not None for slot in slots)
                slots.append(Slot(item, None if item.flags else position, len(slots)))
    return slots


@attrs.define(eq=False)
class Goal:
    subcommand: Subcommand
    forms: dict[Form, float]
    examples: Sequence[Known]
    tries_left: int
    best: Success | None = None
    left_out: str = ""
    gives_input: bool = attrs.field(init=False)  # on standard input
    refusals: list[Refusal] = attrs.field(factory=list)
    _tried: set[tuple[State, tuple[str, ...]]] = attrs.field(factory=set)
    _penalties: defaultdict[object, float] = attrs.field(factory=lambda: defaultdict(float))
    _suggested: defaultdict[Slot, list[Value]] = attrs.field(factory=lambda: defaultdict(list))
    _values: dict[tuple[State, Slot], list[Value]] = attrs.field(factory=dict)

    @gives_input.default
    def _help_asks_for_input(self) -> bool:
        return bool(_STDIN.search(self.subcommand.opening))

    @property
    def is_new(self) -> bool:
        return not self._tried and not self.refusals

    @property
    def is_open(self) -> bool:
        return self.tries_left > 0 and not self.left_out

    def next_attempt(self, states: Sequence[tuple[float, State]]) -> Attempt | None:
        """The cheapest that was not tried. Of equals the first wins, so no order depends on chance."""
        best: Attempt | None = None
        for state_cost, state in states:
            if self.best and self.best.grade is Grade.ANSWERED and not state.stored:
                continue
            for form, form_cost in self.forms.items():
                cost = state_cost + form_cost + self._penalties[state] + self._penalties[state, form]
                if best is None or cost < best.cost:
                    attempt = self._cheapest(cost, state, form)
                    best = attempt if attempt and (best is None or attempt.cost < best.cost) else best
        return best

    def _cheapest(self, base: float, state: State, form: Form) -> Attempt | None:
        lists = [self._ranked(state, slot) for slot in slots_of(form)]
        if not all(lists):
            return None
        start = (0,) * len(lists)
        queue, seen = [(sum(values[0].cost for values in lists), start)], {start}
        while queue and len(seen) < _MOST_COMBINATIONS:
            cost, picks = heapq.heappop(queue)
            values = tuple(each[pick] for each, pick in zip(lists, picks, strict=True))
            attempt = Attempt(base + cost, state, form, values)
            if (
                len({value.text for value in values}) == len(values)
                and (state, attempt.argv) not in self._tried
            ):
                return attempt
            for at, pick in enumerate(picks):
                other = (*picks[:at], pick + 1, *picks[at + 1 :])
                if pick + 1 < len(lists[at]) and other not in seen:
                    seen.add(other)
                    heapq.heappush(queue, (cost + lists[at][pick + 1].cost - lists[at][pick].cost, other))
        return None

    def _ranked(self, state: State, slot: Slot) -> list[Value]:
        if (state, slot) not in self._values:
            self._values[state, slot] = values_for(self.subcommand, slot, state, self.examples)
        name, penalties = slot.parameter.name, self._penalties
        ids = state.ids if any(refusal.wants_id for refusal in self.refusals) else set()
        values = (
            value._replace(
                cost=value.cost
                - (value.text in ids)
                + penalties.get((name, value.text), 0)
                + penalties.get((state, name, value.text), 0)
            )
            for value in (*self._suggested[slot], *self._values[state, slot])
        )
        return sorted(values, key=lambda value: value.cost)

    def spend(self, attempt: Attempt) -> None:
        self._tried.add((attempt.state, attempt.argv))
        self.tries_left -= 1

    def succeeded(self, attempt: Attempt, success: Success) -> None:
        self._penalties[attempt.state, attempt.form] += 1.0
        for slot, value in list(zip(slots_of(attempt.form), attempt.values, strict=True))[-1:]:
            self._penalties[slot.parameter.name, value.text] += 1.0
        if self.best is None or success.grade > self.best.grade:
            self.best = success
            self.tries_left = min(self.tries_left, _TRIES_TO_IMPROVE[success.grade])

    def refused(self, attempt: Attempt, refusal: Refusal, program: str) -> None:
        repeats = sum(refusal.gist == earlier.gist for earlier in self.refusals)
        self.refusals.append(refusal)
        if repeats + 1 >= _MOST_REPEATS:
            self.tries_left = 0
        may_mind_input = len(self.refusals) == 1 and not refusal.wants_repository
        if may_mind_input if self.gives_input else refusal.wants_input:
            self.gives_input = not self.gives_input
            self._tried.discard((attempt.state, attempt.argv))
            return
        filled = list(zip(slots_of(attempt.form), attempt.values, strict=True))
        blamed = [(slot, value) for slot, value in filled if refusal.names(value.text)]
        for slot, value in blamed or filled:
            share = 1 / len(blamed or filled)
            self._penalties[slot.parameter.name, value.text] += 0.8 * share
            self._penalties[attempt.state, slot.parameter.name, value.text] += (3 if blamed else 1) * share
        for slot, _ in blamed or filled[-1:]:
            word = fresh_word(self.subcommand, attempt.state, slot.number)
            new = (value for value in refusal.values(word) if is_usable(value.text))
            self._suggested[slot] += (
                [] if slot.parameter.choices else [v for v in new if v not in self._suggested[slot]]
            )
        self._penalties[attempt.state] += 1.0 if repeats else 0.4
        cost = self.forms[attempt.form]
        others = [
            form for form in refusal.forms(self.subcommand, attempt.form, program) if not why_not_form(form)
        ]
        for at, form in enumerate(others):
            # The values that it adds have a cost too, which must not put it behind the form that failed.
            added = len(slots_of(form)) - len(filled)
            self.forms.setdefault(form, cost + 0.3 * at - 1.5 * max(added, 0))
        if (longer := with_next_argument(attempt.form)) and not why_not_form(longer):
            self.forms.setdefault(longer, cost - 0.8)
        self.forms[attempt.form] += 2.0 if others and not blamed else 0.4
