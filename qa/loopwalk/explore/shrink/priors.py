"""How likely a finding is to need a step or a line, before any try. Good guesses save most of the tries."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from functools import cached_property
from typing import NamedTuple

from loopwalk.explore.findings import Counterexample
from loopwalk.explore.shrink.deletion import Part, delete_parts
from loopwalk.explore.shrink.precedents import Precedent, Precedents
from loopwalk.model.step import Step

_WORD = re.compile(r"[^\W\d_]{3,}|\d+")
_STEM = 5  # letters, so that `blocker` meets `Blockers`
_LEAST, _MOST = 0.002, 0.9
_LINES_OF_A_USED_FILE, _LINES_OF_ANOTHER = 2.5, 1  # about so many are needed
_MOST_GAIN_LEFT = 6  # lines; a pass that stops sooner leaves too much to be a precedent
_HEADING = re.compile(r"#+ |\[|---")


class Rates:
    """How often the other repros of a run have needed each sort of step, or each sort of line."""

    def __init__(self) -> None:
        self.precedents = Precedents()
        self._seen, self._needed = Counter[Hashable](), dict[Hashable, float]()
        self._lock = threading.Lock()

    def learn(self, command: str, chances: Mapping[Hashable, float]) -> None:
        with self._lock:
            for thing, chance in chances.items():
                for key in (thing, (command, thing)):
                    self._seen[key] += 1
                    self._needed[key] = self._needed.get(key, 0) + chance

    def chance(self, command: str, thing: Hashable, guess: float) -> float:
        """The same command's repros count most. The guess never counts for nothing."""
        chance = guess
        for key, weight in ((thing, 2), ((command, thing), 1)):
            chance = (self._needed.get(key, 0) + weight * chance) / (self._seen[key] + weight)
        return min(max(chance, guess / 3, _LEAST), _MOST)


class Experience:
    """What the repros of one run teach each other. They tend to hold the same files."""

    def __init__(self) -> None:
        self.steps, self.lines = Rates(), Rates()


class Names(NamedTuple):
    own: Hashable  # within one repro
    sort: Hashable  # which other repros have too


class Chances:
    """Those of one repro. What a pass has found out is kept for its later passes, and for other repros."""

    def __init__(self, rates: Rates, example: Counterexample) -> None:
        self._rates, self._example, self._known = rates, example, dict[Hashable, float]()

    @cached_property
    def _precedent(self) -> Precedent:
        return self._rates.precedents.of(self._example)

    def of(self, names: Names, guess: float) -> float:
        usual = self._rates.chance(self._example.finding.command, names.sort, guess)
        return self._known.get(names.own) or self._precedent.adjust(names.sort, usual)

    def delete(
        self, parts: Mapping[Part, Names], works: Callable[[Set[Part]], bool], least_gain: float
    ) -> None:
        kept = delete_parts(list(parts), works, least_gain)
        learnt = {names.sort: 0.0 for names in parts.values()}
        left = Counter(parts[part].own for part in kept)
        for part in kept:
            own, sort = parts[part]
            learnt[sort] = max(learnt[sort], part.chance)
            if left[own] == 1:  # of equal lines, one may be needed and the others not
                self._known[own] = part.chance
        self._rates.learn(self._example.finding.command, learnt)
        if least_gain <= _MOST_GAIN_LEFT:
            self._rates.precedents.add(self._example, {parts[part].sort for part in kept})


class Clues:
    """The words and files that a finding, its calls and its diffs mention."""

    def __init__(self, example: Counterexample) -> None:
        finding, last = example.finding, example.history[-1]
        calls = [call for record in example.history for call in record.calls]
        changed = (
            line for line in str(finding.evidence.get("diff", "")).split("\n") if line.startswith(("-", "+"))
        )
        self._given = {word for call in last.calls for word in call.args.values()}
        self._words = _stems([*finding.argv, finding.title, finding.expected, finding.seen, *changed])
        self._mutations = sum(record.step.mutate is not None for record in example.history)
        self._names = [
            *(word for call in calls for word in call.argv),
            *(record.step.files or "" for record in example.history),
            *(change.path for call in calls for change in call.effects),
            *finding.files,
        ]

    def of_step(self, step: Step) -> float:
        if step.mutate is not None:
            return _MOST / max(self._mutations, 1)
        if step.plain or step.probes:
            return 0.8
        if step.write is not None:
            return _MOST if self._is_used(step.write) else 0.12
        words = {word for call in step.invocations for word in call.argv}
        return 0.6 if words & self._given else 0.25

    def of_lines(self, path: str, lines: Sequence[str]) -> list[float]:
        needed = _LINES_OF_A_USED_FILE if self._is_used(path) else _LINES_OF_ANOTHER
        weights = [self._weight(line) for line in lines]
        return [min(needed * weight / sum(weights), 0.5) for weight in weights]

    def _weight(self, line: str) -> float:
        if not line.strip():
            return 0.2
        words = _stems([line])
        share = len(words & self._words) / max(len(words), 1)
        return (1 + 8 * share**2) * (2 if _HEADING.match(line) else 1)

    def _is_used(self, path: str) -> bool:
        return any(name.endswith(path) for name in self._names)


def _stems(texts: Iterable[str]) -> set[str]:
    return {word[:_STEM] for text in texts for word in _WORD.findall(text.lower())}
