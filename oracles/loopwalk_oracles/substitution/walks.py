"""An odd walk beside its plain twin, after the same number of calls."""

import re
from functools import cached_property
from typing import NamedTuple

from loopwalk import as_text, leaves
from loopwalk.properties import Called, Experiment, FileVersions, Twin, slots_in
from loopwalk_oracles.habits import reads_to_try
from loopwalk_oracles.ingredients import DAYS, EMPTY, SIMILAR, ingredient_of
from loopwalk_oracles.items import Item, bind, takes_a_range
from loopwalk_oracles.laws import Check, Sight, has_word, label_for
from loopwalk_oracles.texts import has_whole_word, shows, text_of, words_in

LAW = "substitution"
PLAIN = f"{LAW}/plain"
_MOST_READS = 3
_UNFIT = "a value outside its pattern"


class Answers(NamedTuple):
    """Of one read, in each walk."""

    plain: Called
    odd: Called


class Walks:
    def __init__(self, experiment: Experiment, twin: Twin) -> None:
        self.experiment, self.twin, self.start = experiment, twin, twin.start
        self.first, self.odd, self.plain = twin.odd[0], experiment.call, twin.plain[-1]
        self.is_first = len(twin.odd) == 1
        self._slot, values = next(iter(twin.values.items()))
        self.ingredient = ingredient_of(*values)
        self.value, self.usual = _differing_words(*values) if self.ingredient == SIMILAR else values
        self.is_literal = experiment.spec.claims_apply(self.first.command, self.first.args)
        self.has = has_whole_word if self.ingredient == SIMILAR else has_word
        self.plain_files = experiment.versions(twin.start, self.plain.end)
        self._needs = [PLAIN]

    def check(self, rule: str, call: Called | None = None, *, smell: bool = False) -> Check:
        """It is about the ingredient, the kind of file, the first write and the call that shows it."""
        holders = self._holders(self.first_files) or self.first_files
        kind, path = min(((file.kind, file.path) for file in holders), default=("", ""))
        # Outside its grammar a value may mean anything, so its parts are not told apart.
        ingredient = _UNFIT if smell and not self.is_literal else self.ingredient
        about = (ingredient, kind, self.first.command, (call or self.odd).result.command)
        files = (path,) if path else ()
        return Check(self.experiment, tuple(self._needs), rule, about, smell=smell, files=files)

    def put_in(self, text: str) -> str:
        """A text of the plain walk, with the odd value."""
        # Similar names are told apart by their case, so a plain one that the tool respells is no control.
        flags = re.NOFLAG if self.ingredient == SIMILAR else re.IGNORECASE
        return re.sub(re.escape(self.usual), lambda _: self.value, text, flags=flags)

    @cached_property
    def first_files(self) -> list[FileVersions]:
        return self.experiment.versions(self.start, self.twin.plain[0].end)

    @cached_property
    def names_vary(self) -> bool:
        """The first write names a file by the time or at random, so no later call finds the same files."""
        new = (file.path for file in self.first_files if file.old is None)
        return any(self.experiment.masker.text(path) != path for path in new)

    def homes(self, files: list[FileVersions]) -> list[str]:
        """Those that hold the plain value."""
        return [file.path for file in self._holders(files)]

    def _holders(self, files: list[FileVersions]) -> list[FileVersions]:
        mark = next(iter(words_in(self.usual) or self.given), "\0")
        return [file for file in files if has_word(text_of(file.path, file.new), mark)]

    @cached_property
    def given(self) -> list[str]:
        """The words of the walk's other values."""
        calls = (self.experiment.values_in(made.result.invocation) for made in self.twin.plain)
        swapped = [plain for _, plain in self.twin.values.values()]
        others = (value for values in calls for value in values.values() if value not in swapped)
        return [] if self.ingredient == EMPTY else words_in(*others)

    def is_other(self, word: str) -> bool:
        return word.casefold() not in words_in(self.usual.casefold())

    @cached_property
    def ends(self) -> list[str]:
        """What is left of the value in a tool that rightly tidies it."""
        if self.ingredient == SIMILAR:
            return [self.value]
        runs = re.findall("[A-Za-z]{3,}", self.value)
        return [runs[0], runs[-1]] if runs and has_word(runs[0], self.usual[:4]) else []

    @property
    def is_claimed(self) -> bool:
        """A claim about the slot says better what must be read back, but not that the value is gone whole."""
        claims = self.experiment.spec.command_of(self.first.command).reads_back if self.first.declared else ()
        is_judged = self.is_literal and self.experiment.wants("read-back", usually=True)
        return is_judged and any(self._slot in slots_in(str(claim.value)) for claim in claims)

    @cached_property
    def reads(self) -> list[Answers]:
        """Those that show what the plain write stored. The exact come first."""
        experiment, twin, (value, usual) = self.experiment, self.twin, self.twin.values[self._slot]
        ends = (self.plain.end, self.odd.end) if self.is_first else (twin.plain[-2].end, experiment.before)
        plain, odd = (
            Item(result, self.start, end, experiment.values_in(result.invocation), (own,))
            for result, end, own in ((twin.plain[0].result, ends[0], usual), (self.first, ends[1], value))
        )
        names = reads_to_try(experiment.spec, self.first.command)
        showing = {name: answer for name in names if (answer := self._showing(plain, name))}
        found = []
        for name in sorted(showing, key=lambda name: not is_exact(showing[name], self.usual))[:_MOST_READS]:
            if bound := bind(experiment, label := label_for(LAW, "read", name), odd, name):
                found.append(Answers(showing[name], experiment.run(self.odd.end, bound.call, label)))
                self._needs.append(label)
        return found

    def _showing(self, item: Item, name: str) -> Called | None:
        experiment, label = self.experiment, label_for(LAW, "read", name)
        # Any other read may rightly leave out other days.
        is_fit = self.ingredient != DAYS or takes_a_range(experiment.spec, name)
        bound = (
            bind(experiment, label, item, name) if is_fit and experiment.wants(label, usually=True) else None
        )
        if bound is None:
            return None
        answer = experiment.run(self.plain.end, bound.call, label)
        marks = self.given if bound.is_own or self.ingredient == DAYS else words_in(self.usual)[:1]
        return answer if any(has_word(Sight.of(answer).text, mark) for mark in marks) else None

    def is_keyed(self, read: Answers) -> bool:
        """The read was itself given the value."""
        return any(self.usual in word for word in read.plain.result.invocation.inputs)

    @property
    def is_read_back(self) -> bool:
        """Some read gives the value whole, or finds the rest by it. Then the store is right."""
        answered = (read for read in self.reads if read.odd.result.ok)
        return any(self.is_keyed(read) or shows(read.odd.said, self.value) for read in answered)


def _differing_words(odd: str, plain: str) -> tuple[str, str]:
    pairs = zip(words_in(odd), words_in(plain), strict=False)
    return next((pair for pair in pairs if pair[0] != pair[1]), (odd, plain))


def is_exact(read: Called, value: str) -> bool:
    """It gives the value by itself, so that no display comes between."""
    fields = leaves(read.result.value) if read.result.output != "lines" else ()
    return read.said.strip() == value or any(as_text(leaf) == value for _, leaf in fields)
