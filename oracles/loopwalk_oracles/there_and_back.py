"""Pairs of calls that must bring everything back: restore, rename and back, undo, export and import."""

import re
from collections.abc import Iterator, Sequence
from itertools import permutations

import attrs

from loopwalk import Invocation
from loopwalk.properties import TRACER, Called, Experiment, FileVersions, PerturbationPoint, slots_of, tracer
from loopwalk_oracles.habits import View, reads_to_try
from loopwalk_oracles.items import FREE, Item, bind, commands, stores
from loopwalk_oracles.laws import Check, Rule, Sight, has_word, label_for
from loopwalk_oracles.texts import has_whole_word, in_files, lines_of, text_of, value_of, words_in

RETURNS = {
    "restore": Rule("`{0}` and then `{1}` bring back only a part", "data-loss"),
    "swap": Rule("`{0}` and back again loses something", "data-loss"),
    "undo": Rule("`{0}` takes back `{2}`, but not `{1}`"),
    "export": Rule("What `{1}` prints does not come back whole through `{0}`", "data-loss"),
}
_LAW = "sequences"
_UNDO = re.compile(r"\b(undo|revert|roll-?back)\b")
_MOST_TRIED = 6


def return_labels(point: PerturbationPoint) -> Iterator[str]:
    """Those that are worth trying after the point's write."""
    if not stores(point.result) or (made := point.experiment(_LAW, point.step())) is None:
        return
    spec, item = point.spec, Item.of(made)
    others = commands(spec, "write")
    if any(map(_gone, made.versions(made.before, made.after))):
        idle = (
            name
            for name in others
            if all(spec.type_of(name, slot).kind == "id" for slot in slots_of(spec, name))
        )
        named = (name for name in idle if (bound := bind(made, _LAW, item, name)) and bound.named)
        yield from [label_for(_LAW, "restore", name) for name in named][:_MOST_TRIED]
    if not _UNDO.search(point.result.command):
        yield from (
            label_for(_LAW, "undo", name)
            for name in others
            if _UNDO.search(name) and not slots_of(spec, name)
        )
    if _input_of(made, item) or point.result.stdin:
        yield from (
            label_for(_LAW, "export", name) for name in reads_to_try(spec, item.result.command)[:_MOST_TRIED]
        )


def there_and_back(experiment: Experiment, item: Item) -> None:
    if experiment.wants(label := f"{_LAW}/swap", usually=False):
        _swap(experiment, label, item)
    for name in experiment.spec.commands:
        for rule, try_it in {"restore": _restore, "undo": _undo, "export": _export}.items():
            effects = ("read", "tidy") if rule == "export" else ("write",)
            label = label_for(_LAW, rule, name)
            if experiment.wants(label, usually=False) and name in commands(experiment.spec, *effects):
                try_it(experiment, label, item, name)


def _gone(file: FileVersions) -> list[str]:
    now = text_of(file.path, file.new)
    return [word for word in words_in(*map(value_of, lines_of(file.old))) if not has_word(now, word)]


def _comes_back(experiment: Experiment, check: Check, item: Item, back: Called) -> None:
    """Only if most of what was gone is there again is the second call the inverse of the first."""
    ends = {file.path: file.new for file in experiment.versions(item.start, back.end)}
    for file in experiment.versions(item.start, item.end):
        gone, now = _gone(file), text_of(file.path, ends.get(file.path, file.old))
        returned = [word for word in gone if has_word(now, word)]
        if not returned or (check.rule != "swap" and 2 * len(returned) < len(gone)):
            continue
        if returned == gone or not _is_fixed_wording(check, item, back, file.path, returned):
            control = Sight(text_of(file.path, file.old), item.start, file=file.path)
            check.includes(gone, control, Sight(now, back.end, file=file.path))


def _is_fixed_wording(check: Check, item: Item, back: Called, path: str, words: Sequence[str]) -> bool:
    """The second call writes these words even where the file had others, so it has restored nothing."""
    experiment, label, content = check.experiment, check.needs[0], item.start.content(path) or b""
    if b"\0" in content:
        return False
    stand_ins = {word: tracer(label, word) for word in words}
    text = re.sub(r"[^\W_]+", lambda word: stand_ins.get(word[0], word[0]), content.decode(errors="replace"))
    first = experiment.run(experiment.written(item.start, [path], text), item.result.invocation, label)
    second = experiment.run(first.end, back.result.invocation, label)
    now = in_files(experiment, first.end, second.end, [path]).text
    is_rewritten = all(has_word(now, word) and not has_word(now, stand_ins[word]) for word in words)
    return stores(first.result) and is_rewritten


def _restore(experiment: Experiment, label: str, item: Item, name: str) -> None:
    bound = bind(experiment, label, item, name)
    if bound and bound.named and stores((back := experiment.run(item.end, bound.call, label)).result):
        _comes_back(
            experiment, Check(experiment, (label,), "restore", (item.result.command, name)), item, back
        )


def _swap(experiment: Experiment, label: str, item: Item) -> None:
    """For a write that takes a name which is there, and a new one in its place."""
    gone = [word for file in experiment.versions(item.start, item.end) for word in _gone(file)]
    for (one, old), (other, new) in permutations(item.values.items(), 2):
        if TRACER.search(new) and not TRACER.search(old) and any(has_whole_word(old, word) for word in gone):
            call = experiment.with_values(item.result.invocation, {one: new, other: old})
            back = experiment.run(item.end, call, label)
            left = experiment.versions(item.start, back.end)
            if stores(back.result) and not any(has_word(text_of(file.path, file.new), new) for file in left):
                _comes_back(
                    experiment, Check(experiment, (label,), "swap", (item.result.command,)), item, back
                )


def _undo(experiment: Experiment, label: str, item: Item, name: str) -> None:
    """The control is a write that makes a new entry in the same file."""
    undo = experiment.invocation(name, {}, item.end)
    if undo is None or not stores((undone := experiment.run(item.end, undo, label)).result):
        return
    view, own = View(experiment, label), {change.path for change in item.result.effects}
    for maker in _makers(experiment, label, item):
        made = experiment.run(item.start, maker, label)
        other = Item.of(experiment, made, item.start)
        if stores(made.result) and own & set(view.homes(other)) and (reads := view.listings(other)):
            ends = item.start, experiment.run(made.end, undo, label).end, undone.end
            before, control, trial = (view.by_reads(other, reads, end) for end in ends)
            before, control, trial = (
                s._replace(text=_steady(experiment, s.text)) for s in (before, control, trial)
            )
            if before.text == control.text:
                about = (name, item.result.command, made.result.command)
                Check(experiment, (label,), "undo", about, undone.end).equals(control, trial)
            return


def _steady(experiment: Experiment, text: str) -> str:
    return "\n".join(sorted(experiment.masker.text(text).split("\n")))


def _makers(experiment: Experiment, label: str, item: Item) -> Iterator[Invocation]:
    spec, blank = experiment.spec, item._replace(values={}, end=item.start)
    for name in commands(spec, "write"):
        kinds = [spec.type_of(name, slot) for slot in slots_of(spec, name)]
        is_maker = kinds and all(kind.kind in FREE and not kind.ids for kind in kinds)
        if is_maker and (bound := bind(experiment, label, blank, name, fresh=True)):
            yield bound.call


def _input_of(experiment: Experiment, item: Item) -> str | None:
    """A file that the write reads and leaves as it is."""
    changed = {change.path for change in item.result.changes}
    return next(
        (path for path in item.values.values() if item.start.content(path) and path not in changed), None
    )


def _export(experiment: Experiment, label: str, item: Item, name: str) -> None:
    """What a read prints goes back in, where the files that the write changes are not there yet."""
    view, path, call = View(experiment, label), _input_of(experiment, item), item.result.invocation
    given = (item.start.content(path) or b"").decode(errors="replace") if path else call.stdin or ""
    first = view.ask(item, name, item.end)
    text = str(first.outcome.roots.get("stdout", "")) if first and first.result.ok else ""
    if not (first and _are_alike(given, text)):
        return
    replaced = [change.path for change in item.result.effects if change.how == "changed"]
    start = experiment.without(item.start, replaced) if replaced else item.start
    if path:
        imported = experiment.run(experiment.written(start, [path], text), call, label)
    else:
        imported = experiment.run(start, attrs.evolve(call, stdin=text), label)
    if stores(imported.result) and (again := view.ask(item, name, imported.end)):
        wanted = [word for word in words_in(given) if has_whole_word(first.said, word)]
        if any(has_word(again.said, word) for word in wanted):  # or else the read shows another place
            check = Check(experiment, (label,), "export", (item.result.command, name))
            check.includes(wanted, Sight.of(first), Sight.of(again))


def _are_alike(given: str, printed: str) -> bool:
    """A read is the export of an import if it prints the same sort of JSON, or the same first line."""
    first, other = (text.lstrip().partition("\n")[0].strip() for text in (given, printed))
    return bool(first) and (first == other or (first[0] in "[{" and first[0] == other[:1]))
