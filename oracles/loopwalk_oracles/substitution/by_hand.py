"""A name that a user typed into a file is the same name when it is given as an argument."""

from collections.abc import Iterator

from loopwalk.properties import TRACER, Branch, Experiment, PerturbationPoint, declared_kind, family, probe
from loopwalk_oracles.habits import View
from loopwalk_oracles.items import Item, retraced, stores, traced_step
from loopwalk_oracles.laws import Check, Rule, Sight, label_for

LABEL = "by-hand"
RULES = {"twice": Rule("`{1}` makes a second entry for a name that was typed into {0}", grouped_by=1)}


@probe(LABEL, usual=False)
def with_a_name_by_hand(experiment: Experiment) -> None:
    item = Item.of(experiment)
    for path in View(experiment, LABEL).homes(item)[:1]:
        kind = declared_kind(experiment.spec, path)
        text = (item.end.content(path) or b"").decode(errors="replace")
        if kind and not experiment.spec.files[kind].private and "\0" not in text:
            for slot, value in item.values.items():
                if TRACER.fullmatch(value) and experiment.wants(
                    label := label_for(LABEL, slot), usually=False
                ):
                    _respell(experiment, label, item, slot, (path, kind, text))


def _respell(experiment: Experiment, label: str, item: Item, slot: str, file: tuple[str, str, str]) -> None:
    """The control is the same write once more, with the name as the tool wrote it."""
    (path, kind, text), name = file, item.values[slot]
    others = {other: retraced(value, "again") for other, value in item.values.items() if other != slot}
    typed = f"{name}_{'BED' if name.isupper() else 'bed'}"
    sights = []
    for spelt in (name, typed):
        start = experiment.written(item.end, [path], text.replace(name, spelt)) if spelt != name else item.end
        made = experiment.run(
            start, experiment.with_values(item.result.invocation, others | {slot: spelt}), label
        )
        if not made.result.ok or (others and not stores(made.result)):
            return
        count = (made.end.content(path) or b"").decode(errors="replace").lower().count(name.lower())
        sights.append(Sight(f"the name {'once' if count == 1 else f'{count} times'}", made.end, file=path))
    if text.count(name):
        Check(experiment, (label,), "twice", (kind, item.result.command), files=(path,)).equals(*sights)


@family(LABEL, priority=44)
def names_by_hand(point: PerturbationPoint) -> Iterator[Branch]:
    edited = (kind for kind in point.spec.files.values() if not (kind.private or kind.derived))
    if any(edited) and (step := traced_step(point, LABEL)):
        yield point.walk("a name typed by hand", [step], inputs=["name-by-hand"])
