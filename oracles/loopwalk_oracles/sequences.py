"""Short sequences of writes whose outcome follows from what each write does alone."""

import re
from collections.abc import Iterator

import attrs

from loopwalk import Invocation, Scene, Verdicts, oracle
from loopwalk.properties import (
    TRACER,
    Branch,
    Called,
    Experiment,
    Learnt,
    PerturbationPoint,
    Property,
    Snapshot,
    Step,
    family,
    probe,
    slots_of,
)
from loopwalk_oracles import keys
from loopwalk_oracles.habits import HABITS, View, declared
from loopwalk_oracles.items import Item, bind, commands, follow, retraced, second, stores, traced_step
from loopwalk_oracles.laws import Check, Rule, Sight, has_word, label_for, verdicts
from loopwalk_oracles.texts import in_files, lines_of, text_of, value_of, words_in
from loopwalk_oracles.there_and_back import RETURNS, return_labels, there_and_back

LAW = "sequences"
_OVERWRITE, _REMOVE = f"{LAW}/overwrite", f"{LAW}/remove"
_MOST_SHAPES = 2
_RULES = {
    **RETURNS,
    "older": Rule("`{1}` and then `{0}` lose what was there before", "data-loss", grouped_by=1),
    "absent": Rule("`{0}` of a name that is not there stores that name", grouped_by=1),
    "grows": Rule("Each round of `{1}` and `{0}` makes a file longer", "minor", grouped_by=0),
    "together": Rule("`{0}` with two entries does not do what two calls do", grouped_by=1),
    "ignored": Rule("A second `{0}` reports success, but its value is not stored", "data-loss"),
    "stale": Rule("After a second `{0}`, `{1}` still gives the first value", grouped_by=1),
}


@probe(LAW, usual=False)
def go_on(experiment: Experiment) -> None:
    if not stores(experiment.result):
        return
    item = Item.of(experiment)
    if item.words and experiment.wants(_OVERWRITE, usually=False):
        _overwrite(View(experiment, _OVERWRITE), item)
    for name in commands(experiment.spec, "write") if item.words else ():
        if experiment.wants(label := f"{_REMOVE}/{label_for(name)}", usually=False):
            _remove(View(experiment, label), item, name)
    there_and_back(experiment, item)


def _removal(view: View, item: Item, name: str) -> Called | None:
    """A call that names the item alone, brings no value of its own, and takes away a tracer."""
    removed = follow(view.experiment, view.label, item, name, item.end)
    if removed is None or not {*TRACER.findall(" ".join(removed.result.invocation.inputs))} <= {*item.words}:
        return None
    olds = {file.path: file.old for file in view.experiment.versions(item.start, item.end)}
    homes = view.homes(item)
    for file in view.experiment.versions(item.end, removed.end):
        known = text_of("", olds.get(file.path)) + text_of("", file.old)
        if file.path in homes and not all(word in known for word in words_in(text_of("", file.new))):
            return None  # it put something else in its place
    return removed if view.lost(item, item.end, removed.end) else None


def _remove(view: View, item: Item, name: str) -> None:
    experiment, about = view.experiment, (name, item.result.command)
    if (removed := _removal(view, item, name)) is None:
        return
    _keeps_the_older(view, item, removed)
    absent = experiment.run(item.start, removed.result.invocation, view.label)
    homes = view.homes(item)
    if homes and absent.result.answered:
        check = Check(experiment, (view.label,), "absent", about, absent.end)
        check.lacks(
            item.words,
            Sight("", item.start, file=homes[0]),
            in_files(experiment, item.start, absent.end, homes),
        )
    again = experiment.run(removed.end, item.result.invocation, view.label)
    twice = follow(experiment, view.label, Item.of(experiment, again, removed.end), name, again.end)
    if twice:
        check = Check(experiment, (view.label,), "grows", about, twice.end)
        for path in homes:
            _does_not_grow(check, path, item.start, removed.end, twice.end)
    _together(view, item, name)


def _does_not_grow(check: Check, path: str, start: Snapshot, once: Snapshot, twice: Snapshot) -> None:
    texts = [end.content(path) or b"" for end in (start, once, twice)]
    counts = [text.count(b"\n") for text in texts]
    # A log rightly grows, and has the tracers.
    if b"\0" not in texts[2] and not TRACER.search(texts[2].decode(errors="replace")):
        grown = counts[2] if counts[0] < counts[1] < counts[2] else counts[1]
        check.equals(Sight(f"{counts[1]} lines", once, file=path), Sight(f"{grown} lines", twice, file=path))


def _keeps_the_older(view: View, item: Item, removed: Called) -> None:
    experiment = view.experiment
    starts = {file.path: file.old for file in experiment.versions(item.start, item.end)}
    for file in experiment.versions(item.end, removed.end):
        older = set(lines_of(starts.get(file.path, file.old))) & set(lines_of(file.old))
        wanted = words_in(*(value_of(line) for line in lines_of(file.old) if line in older))
        control = Sight(text_of(file.path, file.old), item.end, file=file.path)
        trial = Sight(text_of(file.path, file.new), removed.end, file=file.path)
        if not all(has_word(trial.text, word) for word in wanted) and (reads := view.listings(item)):
            control, trial = (view.by_reads(item, reads, end) for end in (item.start, removed.end))
        about = (removed.result.command, item.result.command)
        Check(experiment, (view.label,), "older", about, removed.end).includes(wanted, control, trial)


def _together(view: View, first: Item, name: str) -> None:
    """A tool may ignore a further argument, but not the first."""
    experiment, label = view.experiment, view.label
    if (other := second(experiment, label, first, first.end)) is None:
        return
    singles = [follow(experiment, label, item, name, other.end) for item in (first, other)]
    if not (singles[0] and singles[1]):
        return
    if (call := joined(singles[0].result.invocation, singles[1].result.invocation)) is None:
        return
    both = experiment.run(other.end, call, label)
    lost = [
        view.lost(item, other.end, single.end) for item, single in ((first, singles[0]), (other, singles[1]))
    ]
    if not (both.result.ok and all(lost)) or not stores(both.result):
        return
    check = Check(experiment, (label,), "together", (name,), both.end)
    if not check.lacks(lost[0], *view.sights(first, singles[0].end, both.end)):
        return
    # Where ids are positions, the first removal moves the second id to another entry.
    for path in view.homes(first):
        alone = in_files(experiment, other.end, singles[0].end, [path])
        lines = (
            line for file in experiment.versions(other.end, singles[0].end) for line in lines_of(file.new)
        )
        texts = {value_of(line): bool(TRACER.search(line.text)) for line in lines}
        own = words_in(*(text for text, is_traced in texts.items() if is_traced))
        older = [word for word in words_in(*texts) if word not in own]
        if not view.lost(other, other.end, both.end):
            check.includes(older, alone, in_files(experiment, other.end, both.end, [path]))


def joined(first: Invocation, other: Invocation) -> Invocation | None:
    """One call with the one argument in which the two differ, given twice."""
    differing = [
        at for at, words in enumerate(zip(first.argv, other.argv, strict=False)) if words[0] != words[1]
    ]
    if len(first.argv) != len(other.argv) or len(differing) != 1:
        return None
    at = differing[0] + 1
    return first.with_argv((*first.argv[:at], other.argv[at - 1], *first.argv[at:]))


def _overwrite(view: View, item: Item) -> None:
    """The same write with another last value adds that, replaces the first, or says that it does not."""
    experiment, name = view.experiment, item.result.command
    slot = [slot for slot, value in item.values.items() if TRACER.search(value)][-1]
    value = retraced(item.values[slot], "overwrite")
    again = experiment.run(
        item.end, experiment.with_values(item.result.invocation, {slot: value}), view.label
    )
    old, new = TRACER.findall(item.values[slot])[0], TRACER.findall(value)[0]
    first = in_files(experiment, item.start, item.end)
    if not again.result.ok or not has_word(first.text, old):
        return
    said = [
        re.sub(r"\d+", "", experiment.masker.text(made.said + made.result.stderr))
        for made in (experiment.call, again)
    ]
    stored = in_files(experiment, item.start, again.end)
    if has_word(stored.text, new) or (said[0].replace(old, new) == said[1] and not again.result.effects):
        check = Check(
            experiment, (view.label,), "ignored", (name,), again.end, smell=not has_word(again.said, new)
        )
        if not check.includes([new], first._replace(text=first.text.replace(old, new)), stored):
            return
    keyed = item._replace(values={other: text for other, text in item.values.items() if other != slot})
    for read in view.showing(item, None) if has_word(stored.text, new) else ():
        bound = bind(
            experiment, view.label, keyed._replace(result=attrs.evolve(item.result, minted="")), read
        )
        if (
            bound
            and {*bound.named.values()} & {*keyed.values.values()} & {*item.own}
            and not again.result.minted
        ):
            then, now = (
                Sight.of(experiment.run(end, bound.call, view.label)) for end in (item.end, again.end)
            )
            if has_word(now.text, old) or has_word(now.text, new):
                check = Check(experiment, (view.label,), "stale", (name, read), again.end)
                check.includes([new], then._replace(text=then.text.replace(old, new)), now)


def _traced_steps(point: PerturbationPoint) -> Iterator[Step]:
    """With the point's values, and with examples of other forms, such as a key with a dot."""
    yield from filter(None, [traced_step(point)])
    for slot, value in point.match.args.items():
        kind = point.spec.type_of(point.result.command, slot)
        forms = {re.sub(r"[\w ]+", "", text): text for text in kind.examples if kind.kind == "name"}
        forms.pop(re.sub(r"[\w ]+", "", value), None)
        others = (traced_step(point, values={slot: text}) for text in list(forms.values())[:_MOST_SHAPES])
        yield from filter(None, others)


def _removers(point: PerturbationPoint, step: Step) -> list[str]:
    if (known := declared(point.spec, point.result.command, "removed_by")) is not None:
        return list(known)
    made = point.experiment(LAW, step)
    names = (name for name in commands(point.spec, "write") if slots_of(point.spec, name))
    return [name for name in names if made and _removal(View(made, LAW), Item.of(made), name)]


@family(LAW, priority=32, weight=1)
def sequences_after(point: PerturbationPoint) -> Iterator[Branch]:
    for number, step in enumerate(_traced_steps(point)):
        [call] = step.invocations
        for name in _removers(point, step):
            yield point.walk(f"then {name}", [point.step(f"{_REMOVE}/{label_for(name)}", call=call)])
        if not number:
            yield point.walk("once more", [point.step(_OVERWRITE, f"{LAW}/swap", call=call)])
    for label in return_labels(point):
        yield point.walk("there and back", [point.step(label)])


def learn_removers(point: PerturbationPoint) -> Iterator[Learnt]:
    if point.result.declared and (step := traced_step(point)):
        why = "Each of these took away a new word that it had stored."
        yield Learnt((HABITS.name, point.result.command), "removed_by", _removers(point, step), why)


@oracle(LAW, "There and back restores, the last write wins, and one call with two entries equals two calls")
def sequences(scene: Scene) -> Verdicts:
    return verdicts(scene, LAW, _RULES, rests_on=(keys.MASKS,))


SEQUENCES = Property(LAW, (sequences,), (go_on,), (sequences_after,), learns=learn_removers)
