"""Reads that pick entries out by a word, and reads that give the same entries in another format."""

import re
from collections.abc import Callable, Iterator

from loopwalk import Invocation, Scene, Verdicts, oracle
from loopwalk.properties import (
    Branch,
    Experiment,
    Learnt,
    PerturbationPoint,
    Property,
    family,
    probe,
    slots_of,
)
from loopwalk_oracles import keys
from loopwalk_oracles.habits import HABITS, View, declared
from loopwalk_oracles.items import Item, absent_word, bind, commands, second, stores, traced_step
from loopwalk_oracles.laws import Check, Rule, Sight, has_word, label_for, verdicts
from loopwalk_oracles.sequences import joined
from loopwalk_oracles.substitution.later_calls import formats_of
from loopwalk_oracles.texts import in_files

LAW = "reads"
_FORMATS = f"{LAW}/formats"
_MOST_TRIED, _MOST_FORMATS = 8, 6
_SPELLINGS: dict[str, Callable[[str], str]] = {
    "capitals": str.capitalize,
    "lower case": str.lower,
    "non-ASCII letters": lambda word: f"{word}é",
}
_RULES = {
    "found": Rule("`{0}` does not find a stored word with {1}"),
    "matches": Rule("`{0}` gives an entry that does not match"),
    "order": Rule("What `{0}` gives depends on the order of its terms"),
    "one-missing": Rule("`{0}` gives nothing for one term when another has no match"),
    "format": Rule("`{0}` leaves out an entry with {1}"),
}


class _Search:
    """A read with a slot for a term. Sights of it have no mere echo of the terms."""

    def __init__(self, experiment: Experiment, label: str, item: Item, name: str) -> None:
        self._experiment, self._label, self.name = experiment, label, name
        spec, self._bound = experiment.spec, bind(experiment, label, item, name)
        named = self._bound.named if self._bound else {}
        keyed = [slot for slot, value in named.items() if value in item.own]
        free = [
            slot
            for slot in slots_of(spec, name)
            if slot not in named and spec.type_of(name, slot).kind in ("text", "name")
        ]
        self._slot, self.is_keyed = next(iter(keyed or free[-1:]), None), bool(keyed)
        self._from = next(
            (slot for slot, value in item.values.items() if value == named.get(self._slot or "")), ""
        )

    def term(self, item: Item) -> str:
        return item.values[self._from] if self.is_keyed else item.words[-1]

    def call(self, term: str) -> Invocation:
        assert self._bound and self._slot
        return self._experiment.with_values(self._bound.call, {self._slot: term})

    def sight(self, call: Invocation, item: Item, *words: str) -> Sight:
        """On the files after that item."""
        run = self._experiment.run
        answer = run(item.end, call, self._label)
        sight = Sight.of(answer)._replace(text="" if answer.result.effects else Sight.of(answer).text)
        if echoed := [
            word for word in words if has_word(sight.text, word) and has_word(" ".join(call.inputs), word)
        ]:
            idle = run(self._experiment.before, call, self._label).said
            for word in (re.compile(re.escape(word), re.IGNORECASE) for word in echoed):
                if count := len(word.findall(idle)):
                    sight = sight._replace(text=word.sub("", sight.text, count))
        return sight

    def finds(self, item: Item) -> bool:
        """It shows the item for its term, and not for a word that nothing has."""
        if not (self._bound and self._slot):
            return False
        hit, miss = (self.call(term) for term in (self.term(item), absent_word()))
        return _has_any(self.sight(hit, item, *item.words), item) and not _has_any(
            self.sight(miss, item), item
        )


def _has_any(sight: Sight, item: Item) -> bool:
    return any(has_word(sight.text, word) for word in item.words)


@probe(LAW, usual=False)
def read_two_entries(experiment: Experiment) -> None:
    item = Item.of(experiment)
    if not (item.words and stores(item.result)):
        return
    for name in commands(experiment.spec, "read", "tidy"):
        if experiment.wants(label := label_for(LAW, "search", name), usually=False):
            search = _Search(experiment, label, item, name)
            if search.finds(item):
                _two_terms(experiment, label, search, item)
                _other_spellings(experiment, label, search, item)
    if experiment.wants(_FORMATS, usually=False):
        _in_each_format(View(experiment, _FORMATS), item)


def _two_terms(experiment: Experiment, label: str, search: _Search, first: Item) -> None:
    if (other := second(experiment, label, first, first.end)) is None:
        return
    words = [*first.words, *other.words]
    one, two, none = (search.call(term) for term in (search.term(first), search.term(other), absent_word()))

    def sight(call: Invocation | None) -> Sight:
        return search.sight(call or none, other, *words)

    def check(rule: str, trial: Sight) -> Check:
        return Check(experiment, (label,), rule, (search.name,), blame=trial.at)

    alone = sight(one)
    if not (_has_any(alone, first) and _has_any(sight(two), other)):
        return
    check("matches", alone).lacks(other.words, sight(none), alone)
    both, swapped = sight(joined(one, two)), sight(joined(two, one))
    if not all(seen.call and seen.call.ok for seen in (both, swapped)):
        return
    if _has_any(both, first) and _has_any(both, other):
        trial = sight(joined(one, none))
        if trial.call and trial.call.ok:
            check("one-missing", trial).includes(first.words, both, trial)
    elif _has_any(both, first) and _has_any(swapped, other) and not _has_any(swapped, first):
        return  # it takes one term, and ignores further arguments
    check("order", both).includes(words, swapped, both)


def _other_spellings(experiment: Experiment, label: str, search: _Search, item: Item) -> None:
    word = item.words[-1]
    control = search.sight(search.call(word), item, word)
    for how, respell in () if search.is_keyed else _SPELLINGS.items():
        if (spelt := respell(word)) == word:
            continue
        values = {slot: value.replace(word, spelt) for slot, value in item.values.items()}
        made = experiment.run(item.start, experiment.with_values(item.result.invocation, values), label)
        if stores(made.result) and spelt in in_files(experiment, item.start, made.end).text:
            trial = search.sight(search.call(spelt), Item.of(experiment, made, item.start), word)
            if trial.call and not trial.call.broke_down:
                Check(experiment, (label,), "found", (search.name, how), trial.at).includes(
                    [word], control, trial
                )


def _in_each_format(view: View, first: Item) -> None:
    """A format may leave out a field, but then for both entries."""
    experiment = view.experiment
    formats = [
        (read, words)
        for read in commands(experiment.spec, "read", "tidy")
        for words in formats_of(experiment.spec, read)
    ]
    listings = view.listings(first) if formats else []
    other = second(experiment, view.label, first, first.end) if listings else None
    for read, words in [pair for pair in formats if pair[0] in listings][:_MOST_FORMATS]:
        if other and (usual := view.ask(first, read, other.end)):
            call = usual.result.invocation
            trial = experiment.run(other.end, call.with_argv((*call.argv, *words)), view.label)
            pairs = zip(first.words, other.words, strict=False)
            wanted = [
                word
                for pair in pairs
                if any(has_word(Sight.of(trial).text, one) for one in pair)
                for word in pair
            ]
            check = Check(experiment, (view.label,), "format", (read, " ".join(words)), trial.end)
            check.includes(wanted, Sight.of(usual), Sight.of(trial))


def _searches(point: PerturbationPoint, call: Invocation) -> list[str]:
    if (known := declared(point.spec, point.result.command, "found_by")) is not None:
        return list(known)
    made = point.experiment(LAW, point.step(call=call))
    names = [name for name in commands(point.spec, "read", "tidy") if slots_of(point.spec, name)][
        :_MOST_TRIED
    ]
    return [name for name in names if made and _Search(made, LAW, Item.of(made), name).finds(Item.of(made))]


@family(LAW, priority=28)
def reads_after(point: PerturbationPoint) -> Iterator[Branch]:
    for call in step.invocations if (step := traced_step(point)) else ():
        labels = [
            label_for(LAW, "search", name) for name in _searches(point, call) if point.is_first(LAW, name)
        ]
        has_formats = any(any(formats_of(point.spec, read)) for read in commands(point.spec, "read", "tidy"))
        for label in (*labels, *[_FORMATS] * has_formats):
            yield point.walk(label.replace("/", " "), [point.step(label, call=call)])


def learn_searches(point: PerturbationPoint) -> Iterator[Learnt]:
    for call in step.invocations if point.result.declared and (step := traced_step(point)) else ():
        why = "These showed a new entry when they were given a word of it, and not for another word."
        yield Learnt((HABITS.name, point.result.command), "found_by", _searches(point, call), why)


@oracle(LAW, "A stored word is found, a filter gives only matches, and all formats show the same entries")
def reads(scene: Scene) -> Verdicts:
    return verdicts(scene, LAW, _RULES, rests_on=(keys.MASKS,))


READS = Property(LAW, (reads,), (read_two_entries,), (reads_after,), learns=learn_searches)
