"""What is known of a write's habits, and looking at what it stored through the reads that show it."""

from collections.abc import Iterator, Sequence

import attrs

from loopwalk.properties import (
    Called,
    Experiment,
    Learnt,
    PerturbationPoint,
    Scoped,
    Snapshot,
    Table,
    TargetSpec,
    described,
    slots_of,
)
from loopwalk_oracles.items import Item, bind, commands, traced_step
from loopwalk_oracles.laws import Sight, has_word
from loopwalk_oracles.texts import in_files, text_of

_MOST_TRIED, _MOST_USED = 12, 3  # reads


@attrs.frozen
class Habits(Scoped):
    shown_by: tuple[str, ...] | None = described("The reads that show what it stores.", syntax="command")
    found_by: tuple[str, ...] | None = described("The reads that pick it out by a word.", syntax="command")
    removed_by: tuple[str, ...] | None = described("The writes that take it away again.", syntax="command")


HABITS = Table("habits", Habits, "By write: what the laws need not find out again. A list may be empty.")


def declared(spec: TargetSpec, command: str, key: str) -> Sequence[str] | None:
    names: Sequence[str] | None = getattr(HABITS.of(spec).get(command), key, None)
    return names


def reads_to_try(spec: TargetSpec, command: str) -> Sequence[str]:
    """Where no habit is declared, those that the target relies on come first."""
    if (known := declared(spec, command, "shown_by")) is not None:
        return known
    own = spec.command_of(command)
    claimed = [claim.read for claim in (*own.reads_back, *own.ensures)]
    listings = [kind.ids.read for kind in spec.types.values() if kind.ids]
    lead = command.split()[:1]
    reads = commands(spec, "read", "tidy")
    reads.sort(key=lambda name: (name not in claimed, name.split()[:1] != lead, name not in listings))
    return reads[:_MOST_TRIED]


def without_echo(called: Called, words: Sequence[str]) -> Sight:
    """Its answer, less those of the words that it was itself given."""
    sight = Sight.of(called)
    for word in words:
        if has_word(" ".join(called.result.invocation.inputs), word):
            sight = sight._replace(text=sight.text.replace(word, ""))
    return sight


@attrs.frozen
class View:
    experiment: Experiment
    label: str

    def ask(self, item: Item, read: str, snapshot: Snapshot) -> Called | None:
        bound = bind(self.experiment, self.label, item, read)
        return bound and self.experiment.run(snapshot, bound.call, self.label)

    def showing(self, item: Item, most: int | None = _MOST_USED) -> list[str]:
        """The reads that show a tracer of the item, those that show the most first."""
        shown = {
            read: sum(has_word(without_echo(answer, item.words).text, word) for word in item.words)
            for read in reads_to_try(self.experiment.spec, item.result.command)
            if (answer := self.ask(item, read, item.end))
        }
        return sorted(filter(shown.get, shown), key=lambda read: -shown[read])[:most]

    def listings(self, item: Item) -> list[str]:
        """Those of them that take no value, and so show its neighbours too."""
        return [read for read in self.showing(item, None) if not slots_of(self.experiment.spec, read)][:2]

    def by_reads(self, item: Item, reads: Sequence[str], snapshot: Snapshot) -> Sight:
        answers = [answer for read in reads if (answer := self.ask(item, read, snapshot))]
        text = "\n".join(without_echo(answer, item.words).text for answer in answers)
        first, *others = answers
        return Sight(text, first.end, first.result, others=tuple(other.result for other in others))

    def homes(self, item: Item) -> list[str]:
        """The files that got a tracer of the item."""
        return [
            file.path
            for file in self.experiment.versions(item.start, item.end)
            if any(has_word(text_of(file.path, file.new), word) for word in item.words)
        ]

    def sights(self, item: Item, control: Snapshot, trial: Snapshot) -> tuple[Sight, Sight]:
        """Files that have kept its tracers settle it at no cost. Otherwise any reads that show it decide."""
        homes = self.homes(item)
        old, new = (
            [in_files(self.experiment, item.start, end, [path]) for path in homes] for end in (control, trial)
        )
        pairs = [(word, *pair) for word in item.words for pair in zip(old, new, strict=True)]
        if homes and all(has_word(now.text, word) for word, then, now in pairs if has_word(then.text, word)):
            return old[0], new[0]
        if reads := self.showing(item):
            return self.by_reads(item, reads, control), self.by_reads(item, reads, trial)
        return in_files(self.experiment, item.start, control), in_files(self.experiment, item.start, trial)

    def lost(self, item: Item, control: Snapshot, trial: Snapshot) -> list[str]:
        # Under a label of its own, since a read rightly refuses an entry that is gone.
        apart = attrs.evolve(self, label=f"{self.label.partition('/')[0]}/{HABITS.name}")
        then, now = apart.sights(item, control, trial)
        return [word for word in item.words if has_word(then.text, word) and not has_word(now.text, word)]


def learn_shown_by(point: PerturbationPoint) -> Iterator[Learnt]:
    step = traced_step(point) if point.result.declared else None
    if step and (experiment := point.experiment("habits", step)):
        reads = View(experiment, "habits").showing(Item.of(experiment), None)
        why = "A new word that it was given turned up in these."
        yield Learnt((HABITS.name, point.result.command), "shown_by", reads, why)
