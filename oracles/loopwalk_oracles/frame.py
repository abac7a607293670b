"""What a write does not name reads the same afterwards: other entries, and other fields of its own."""

from collections.abc import Iterable, Iterator

from loopwalk import Scene, Verdicts, oracle
from loopwalk.properties import (
    TRACER,
    Branch,
    Content,
    Experiment,
    PerturbationPoint,
    Property,
    Snapshot,
    family,
    probe,
    slots_of,
)
from loopwalk_oracles import keys
from loopwalk_oracles.habits import View
from loopwalk_oracles.items import Item, bind, commands, follow, listed, second, traced_step
from loopwalk_oracles.laws import Check, Rule, Sight, has_word, label_for, verdicts
from loopwalk_oracles.texts import field_of, lines_of

LAW = "frame"
_RULES = {
    "entry": Rule("`{0}` loses another entry than the one that it names", "data-loss", grouped_by=1),
    "entries": Rule(
        "`{0}` always loses the entries that it does not name", "data-loss", smell=True, grouped_by=1
    ),
    "ids": Rule("`{0}` changes the ids of entries that it does not name", grouped_by=1),
    "field": Rule("`{0}` sets one field and loses another, which `{1}` had set", "data-loss", grouped_by=1),
}


@probe(LAW, usual=False)
def beside_later_writes(experiment: Experiment) -> None:
    item = Item.of(experiment)
    for name in commands(experiment.spec, "write") if item.words else ():
        if experiment.wants(label := label_for(LAW, name), usually=False):
            view = View(experiment, label)
            _other_entries(view, item, name)
            if name != item.result.command and experiment.spec.commands[name].owns is None:
                _other_fields(view, item, name)


def _other_entries(view: View, first: Item, name: str) -> None:
    """Of two entries, a call for each is the control of the call for the other."""
    experiment, label = view.experiment, view.label
    if (other := second(experiment, label, first, first.end)) is None:
        return
    if lost := view.lost(first, first.end, other.end):
        # One of its values may be a setting that each call replaces.
        if (
            name == first.result.command
            and lost == first.words
            and other.result.minted not in ("", first.result.minted)
        ):
            check = Check(experiment, (label,), "entry", (name,), other.end)
            check.includes(first.words, *view.sights(first, first.end, other.end))
        return
    made = [follow(experiment, label, item, name, other.end) for item in (first, other)]
    if not (made[0] and made[1]):
        return
    losing = [
        bool(view.lost(spared, other.end, called.end))
        for spared, called in ((other, made[0]), (first, made[1]))
    ]
    for named, spared, called in ((first, other, made[0]), (other, first, made[1])):
        # Where ids are positions, the second entry may have taken the id of the first.
        if _changes(experiment, named, other.end, called.end):
            check = Check(experiment, (label,), "entries" if all(losing) else "entry", (name,), called.end)
            check.includes(spared.words, *view.sights(spared, other.end, called.end))
    _same_ids(view, other, name, made[0].end)


def _same_ids(view: View, last: Item, name: str, end: Snapshot) -> None:
    """While as many entries are listed, even positions stay. One id may change, as in a rename."""
    experiment = view.experiment
    kinds = (experiment.spec.type_of(name, slot) for slot in slots_of(experiment.spec, name))
    if kind := next((kind for kind in kinds if kind.ids), None):
        old, new = (listed(experiment, view.label, last, kind, at) for at in (last.end, end))
        if len(old) == len(new) and len(gone := [id for id in old if id not in new]) != 1:
            sights = Sight("\n".join(old), last.end), Sight("\n".join(new), end)
            check = Check(experiment, (view.label,), "ids", (name,), end)
            check.includes(gone or old, *sights, lambda text, id: id in text.split("\n"))


def _changes(experiment: Experiment, item: Item, start: Snapshot, end: Snapshot) -> bool:
    """Whether the files may have changed for this item. Unless they held its tracers, nothing tells."""
    files = experiment.versions(start, end)
    gone = [line.text for file in files for line in set(lines_of(file.old)) - set(lines_of(file.new))]
    traced = [text for text in gone if TRACER.search(text)]
    return not traced or any(has_word(text, word) for text in traced for word in item.words)


def _other_fields(view: View, item: Item, name: str) -> None:
    """A command shows which field it sets by where its own tracer turns up."""
    experiment = view.experiment
    if (later := follow(experiment, view.label, item, name, item.end, own=False)) is None:
        return
    given = " ".join(later.result.invocation.inputs)
    fresh = [word for word in TRACER.findall(given) if word not in item.words]
    files = experiment.versions(item.end, later.end)
    if not (own_fields := _fields(((file.path, file.new) for file in files), fresh)):
        return
    others = [
        word
        for word in item.words
        if not has_word(given, word)
        and not _fields(((file.path, file.old) for file in files), [word]) & own_fields
    ]
    if others:
        check = Check(experiment, (view.label,), "field", (name, item.result.command), later.end)
        check.includes(others, *view.sights(item, item.end, later.end))


def _fields(files: Iterable[tuple[str, Content | None]], words: list[str]) -> set[tuple[str, ...]]:
    return {
        tuple(TRACER.sub("", part) for part in field_of(path, line))
        for path, content in files
        for line in lines_of(content)
        if any(has_word(line.text, word) for word in words)
    }


@family(LAW, priority=36, weight=1)
def frames(point: PerturbationPoint) -> Iterator[Branch]:
    if (step := traced_step(point)) is None or (made := point.experiment(LAW, step)) is None:
        return
    for name in commands(point.spec, "write"):
        bound = bind(made, LAW, Item.of(made), name, fresh=True)
        if name == point.result.command or (bound and bound.named):
            yield point.walk(f"then {name}", [point.step(label_for(LAW, name), call=made.result.invocation)])


@oracle(LAW, "What a write does not name reads the same afterwards", harm="data-loss")
def frame(scene: Scene) -> Verdicts:
    return verdicts(scene, LAW, _RULES, rests_on=(keys.MASKS,))


FRAME = Property(LAW, (frame,), (beside_later_writes,), (frames,))
