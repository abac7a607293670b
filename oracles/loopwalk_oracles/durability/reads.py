"""The tool's own reads, as witnesses of whether a state is the old one or the new."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from loopwalk import Invocation
from loopwalk.properties import Called, Experiment, Snapshot, slots_of
from loopwalk_oracles.habits import reads_to_try
from loopwalk_oracles.items import Item, bind, commands
from loopwalk_oracles.texts import text_of, words_in

_TOKEN = re.compile(r"[^\W_]+")
_MOST_TRIED, _MOST_LISTINGS, _MOST_CHANGING = 10, 6, 2
_DISTINCT = 4  # characters; a shorter word may turn up in a binary file by chance


class Read(NamedTuple):
    old: Called
    new: Called

    @property
    def call(self) -> Invocation:
        return self.old.result.invocation


class Reads:
    """Words count only if the files that the write changes hold them too. The rest is the tool's prose."""

    def __init__(self, experiment: Experiment, label: str, new: Snapshot) -> None:
        self._experiment, self._label, self._new = experiment, label, new

    def tokens(self, text: str) -> set[str]:
        return set(_TOKEN.findall(self._experiment.masker.text(text))) - {"masked"}

    def data_in(self, answer: Called) -> set[str]:
        words, binary = self._stored
        said = self.tokens(answer.said) if answer.result.answered else set()
        return {
            word for word in said if word in words or (len(word) >= _DISTINCT and word.encode() in binary)
        }

    @cached_property
    def _stored(self) -> tuple[set[str], bytes]:
        old, new = self._experiment.before, self._new
        files = self._experiment.versions(old, new)
        texts = (text_of(file.path, content) for file in files for content in (file.old, file.new))
        unread = (file.path for file in files if file.old and not file.old.lines)
        return self.tokens("\n".join(texts)), b"".join(old.content(path) or b"" for path in unread)

    @cached_property
    def _all(self) -> list[Read]:
        experiment, spec = self._experiment, self._experiment.spec
        listings = [name for name in commands(spec, "read", "tidy") if not slots_of(spec, name)]
        names = [*reads_to_try(spec, experiment.result.command)[:_MOST_TRIED], *listings[:_MOST_LISTINGS]]
        new = experiment.like_after(self._new)
        item = Item.of(experiment)._replace(end=new)
        bound = (bind(experiment, self._label, item, name) for name in dict.fromkeys(names))
        reads = [
            Read(*(experiment.run(snapshot, call, self._label) for snapshot in (experiment.before, new)))
            for call in dict.fromkeys(found.call for found in bound if found)
        ]
        return [read for read in reads if not (read.old.result.broke_down or read.new.result.broke_down)]

    @cached_property
    def changing(self) -> list[Read]:
        """Those that tell the old state from the new, the ones that show the most first."""
        reads = (read for read in self._all if not self._experiment.same_answer(*read))
        return sorted(reads, key=self._rank)[:_MOST_CHANGING]

    @cached_property
    def chosen(self) -> list[Read]:
        """With the one that shows the most of what the write leaves as it is."""
        steady = (read for read in self._all if self._experiment.same_answer(*read) and self._kept(read))
        return [*self.changing, *sorted(steady, key=self._rank)[:1]]

    def _rank(self, read: Read) -> tuple[bool, int, int]:
        answers_both = read.old.result.answered and read.new.result.answered
        return not answers_both, -len(self._kept(read)), -len(self.data_in(read.new))

    def _kept(self, read: Read) -> set[str]:
        return self.data_in(read.old) & self.data_in(read.new)

    def ask(self, snapshot: Snapshot) -> list[Called]:
        """One after another, since the first may recover from a journal."""
        answers: list[Called] = []
        for read in self.chosen:
            call = read.call
            answers.append(self._experiment.run(answers[-1].end if answers else snapshot, call, self._label))
        return answers

    def broken(self, answers: Sequence[Called]) -> Called | None:
        for read, now in zip(self.chosen, answers, strict=True):
            is_due = read.old.result.answered and read.new.result.answered
            if now.result.broke_down or (is_due and not now.result.answered):
                return now
        return None

    def show(self, side: int, answers: Sequence[Called]) -> bool:
        """Whether all show the old state, for 0, or the new one. What varies by itself has no data in it."""
        return all(
            self._is_like(now, *read[:: -1 if side else 1])
            for read, now in zip(self.chosen, answers, strict=True)
        )

    def _is_like(self, now: Called, then: Called, other: Called) -> bool:
        same, data = self._experiment.same_answer, self.data_in(then)
        is_telling = bool(data) or not then.result.answered  # an empty store is as good as none
        is_telling = is_telling and data != self.data_in(other)
        is_like = is_telling and not same(now, other) and self._counted(now) == self._counted(then)
        return is_like or same(now, then)

    def _counted(self, answer: Called) -> Counter[str]:
        data = self.data_in(answer)
        return Counter(word for word in _TOKEN.findall(answer.said) if word in data)

    def lost(self, answers: Sequence[Called], snapshot: Snapshot) -> list[str]:
        """What both states show, and this one does not. A number counts only in an answer that stays."""
        lost: set[str] = set()
        for read, now in zip(self.chosen, answers, strict=True):
            gone = self._kept(read) - self.data_in(now)
            lost |= set(words_in(*gone)) if read in self.changing else gone
        old, new, shown = (
            {word for answer in side for word in self.data_in(answer)}
            for side in ([read.old for read in self.chosen], [read.new for read in self.chosen], answers)
        )
        lost |= set(words_in(*(old & new) - shown))
        lost = set(filter(self._was_stored, lost))
        return sorted(lost and lost - self.newly_shown(snapshot))

    def _was_stored(self, word: str) -> bool:
        """A word that only the new files hold was the tool's prose in the old answer."""
        old = self._experiment.before
        return word in self._old_text or any(
            word in path or word.encode() in (old.content(path) or b"") for path in old.paths
        )

    @cached_property
    def _old_text(self) -> str:
        files = self._experiment.versions(self._experiment.before, self._new)
        return "\n".join(text_of(file.path, file.old) for file in files)

    def newly_shown(self, snapshot: Snapshot) -> set[str]:
        """A tool that reports what a file has lost, as in a diff, still has it."""
        shown: set[str] = set()
        for read in self._all:
            now = self._experiment.run(snapshot, read.call, self._label)
            usual = self.tokens(read.old.said) & self.tokens(read.new.said)
            if now.result.answered and not any(self._experiment.same_answer(now, then) for then in read):
                shown |= self.tokens(now.said) - usual
        return shown

    def not_yet_shown(self, answers: Sequence[Called]) -> list[str]:
        """What only the new state shows, and this one does not."""
        pairs = zip(self.chosen, answers, strict=True)
        lacking = (self.data_in(read.new) - self.data_in(read.old) - self.data_in(now) for read, now in pairs)
        return sorted(words_in(*(word for words in lacking for word in words)))
