"""Odd values from the tool and its state: its own words, names like a stored one, and day boundaries."""

import calendar
import posixpath
import re
from collections.abc import Callable, Iterator
from datetime import timedelta

import attrs

from loopwalk.properties import (
    TRACER,
    Branch,
    PerturbationPoint,
    Property,
    Step,
    day_of,
    family,
    mixed_values,
    odd_step,
    on_day,
    plain_value,
)
from loopwalk_oracles.habits import HABITS, View, learn_shown_by
from loopwalk_oracles.items import FREE, Item, bind, commands, retraced, stores, traced_step
from loopwalk_oracles.laws import has_word
from loopwalk_oracles.substitution.by_hand import names_by_hand, with_a_name_by_hand
from loopwalk_oracles.substitution.later_calls import as_step, later_calls
from loopwalk_oracles.substitution.law import beside_the_plain_walk, substitution
from loopwalk_oracles.substitution.walks import LAW
from loopwalk_oracles.texts import has_whole_word, in_files, text_of

_MOST_LATER = 4
_SIMILAR: dict[str, Callable[[str], str]] = {
    "longer-name": lambda word: word + ("S" if word.isupper() else "s"),
    "shorter-name": lambda word: word[:-1],
    "other-case": lambda word: word.lower() if word.isupper() else word.capitalize(),
    "equal-name": lambda word: word,
}


@family("mixed-values", priority=30, weight=1)
def mixed(point: PerturbationPoint) -> Iterator[Branch]:
    return mixed_values(point, later_calls)


@family("odd-values", priority=34, weight=1)
def odd_values(point: PerturbationPoint) -> Iterator[Branch]:
    if not stores(point.result):
        return
    yield from _across_days(point)
    kinds = tuple(sorted({change.file_kind for change in point.result.effects}))
    for slot in point.values:
        if (plain := plain_value(point, slot)) is None:
            continue
        if not stores(
            point.walk("plain", [point.step(call=point.with_values({slot: plain}))]).steps[0].result
        ):
            continue
        for name, value, is_claimed in _whole_values(point, plain):
            # What a file's name means may depend on the state.
            if name == "own-file" or point.is_first(
                name, point.spec.type_name(point.result.command, slot), kinds
            ):
                step = odd_step(point, slot, value)
                step = step if is_claimed else attrs.evolve(step, probes=(LAW,))
                branch = point.walk(f"value {slot}: {name}", [step], inputs=[name])
                later = [] if point.objects(branch) else next(later_calls(point, step), [])[:1]
                yield point.walk(branch.label, [step, *later], inputs=[name])


def _whole_values(point: PerturbationPoint, plain: str) -> Iterator[tuple[str, str, bool]]:
    """Each with its class, and whether it must read back. A tool may rightly give the others a meaning."""
    yield "final-backslash", f"{plain}\\", True
    yield "comment-like", f"#{plain}", True
    yield "variable", f"{plain}${{HOME}}", False
    yield "inherited-name", "constructor", False
    if (made := point.experiment(LAW, point.step())) is None:
        return
    stored = "\n".join(text_of("", file.old) for file in made.versions(made.before, made.after))
    words = (word for name in commands(point.spec, "read") for word in re.findall(r"[a-z]{3,}", name))
    if word := next((word for word in words if not has_word(stored, word)), None):
        yield "reserved-word", word, False
    names = [posixpath.basename(change.path) for change in point.result.effects if change.before]
    # A value that is itself taken for a file's name may rightly name any file.
    if names and not any(
        value in change.path for value in point.values.values() for change in point.result.effects
    ):
        yield "own-file", names[0], False
    others = {posixpath.dirname(change.path) for change in point.result.effects if not change.before} - {""}
    beside = (path for path in made.before.paths if posixpath.dirname(path) in others and "." in path)
    stems = (posixpath.splitext(posixpath.basename(path))[0] for path in beside)
    if stem := next(
        (stem for stem in stems if stem.lower() in ("config", "index", "settings", "meta")), None
    ):
        yield "own-file-stem", stem, False


def _across_days(point: PerturbationPoint) -> Iterator[Branch]:
    """For a write that takes a start and an end."""
    times = sorted(
        (day, value, slot)
        for slot, value in point.values.items()
        if point.spec.type_of(point.result.command, slot).kind == "time" and (day := day_of(value))
    )
    if len(times) != 2 or (step := traced_step(point, LAW)) is None:
        return
    (day, first, start), (_, last, end) = times
    month_end = day.replace(day=calendar.monthrange(day.year, day.month)[1])
    for name, eve in {"across-midnight": day, "across-months": month_end}.items():
        odd = {start: on_day(first, eve, (23, 0)), end: on_day(last, eve + timedelta(1), (1, 0))}
        if made := point.experiment(LAW, step):
            call = made.with_values(made.result.invocation, odd)
            yield point.walk(
                name, [attrs.evolve(step.calling(call), plain={start: first, end: last})], inputs=[name]
            )


@family("similar-names", priority=38)
def similar_names(point: PerturbationPoint) -> Iterator[Branch]:
    """Two entries whose names are alike, and then a call for one of them."""
    first = traced_step(point)
    if first is None or (made := point.experiment(LAW, first)) is None:
        return
    item, name = Item.of(made), point.result.command
    for slot, value in item.values.items():
        word = TRACER.search(value)
        if not word or point.spec.type_of(name, slot).kind not in FREE:
            continue
        others = {other: retraced(text, "second") for other, text in item.values.items()}
        for how, alike in _SIMILAR.items():
            if not point.is_first(how, point.spec.type_name(name, slot), bool(item.result.minted)):
                continue
            call = made.with_values(
                item.result.invocation, others | {slot: value.replace(word[0], alike(word[0]))}
            )
            plain = others[slot]
            # The control is in the other case too, since a read may rightly show every name in one case.
            if how == "other-case" and (own := TRACER.search(plain)):
                plain = plain.replace(own[0], alike(own[0]))
            step = attrs.evolve(as_step(point, call), plain={slot: plain})
            yield from _with_both(point, f"value {slot}: {how}", how, first, step, (word[0], alike(word[0])))


def _with_both(
    point: PerturbationPoint, label: str, how: str, first: Step, step: Step, words: tuple[str, str]
) -> Iterator[Branch]:
    one, two = point.experiment(LAW, first), point.experiment(LAW, first, step)
    if not (one and two and stores(two.result)):
        return
    has_own_id = bool(two.result.minted) and two.result.minted != one.result.minted
    stored = in_files(two, one.before, two.after).text
    are_apart = words[0] != words[1] and all(has_whole_word(stored, word) for word in words)
    if how in ("other-case", "equal-name") and not (has_own_id or are_apart):
        return  # the tool takes them for one name
    branch = point.walk(label, [first, step], inputs=[how])
    yield branch
    for made in () if point.objects(branch) else (one, two):
        item = Item.of(made)._replace(own=() if how == "equal-name" else Item.of(made).own)
        names = (*View(one, LAW).showing(Item.of(one)), *commands(point.spec, "write"))
        calls = (bind(made, LAW, item, name, fresh=name != one.result.command) for name in names)
        named = [
            bound.call for bound in calls if bound and bound.is_own and bound.call != made.result.invocation
        ]
        if how == "equal-name":
            named = [call for call in named if not has_word(" ".join(call.inputs), words[0])]
        # Those that take no new value are the likeliest to remove.
        named.sort(key=lambda call: len(set(TRACER.findall(" ".join(call.inputs)))))
        for call in named[:_MOST_LATER]:
            yield point.walk(label, [first, step, as_step(point, call)], inputs=[how])


SUBSTITUTION = Property(
    LAW,
    (substitution,),
    (beside_the_plain_walk, with_a_name_by_hand),
    (mixed, odd_values, similar_names, names_by_hand),
    declares=HABITS,
    learns=learn_shown_by,
)
