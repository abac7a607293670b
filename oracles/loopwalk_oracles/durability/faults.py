"""A write whose system calls fail: one of them, or all from some point on."""

from collections.abc import Hashable, Iterator
from itertools import zip_longest
from typing import Any, cast, get_args

from loopwalk import Kind, Scene, Verdicts, oracle
from loopwalk.properties import (
    AtPoint,
    Branch,
    Called,
    Experiment,
    Failure,
    PerturbationPoint,
    Property,
    Snapshot,
    family,
    probe,
)
from loopwalk_oracles import limits
from loopwalk_oracles.durability.damage import Damage, Inspector
from loopwalk_oracles.durability.findings import UNKNOWN, Record, verdicts
from loopwalk_oracles.durability.points import (
    asked,
    content_of,
    locks_of,
    of_the_state,
    saves,
    watch,
    way_of_saving,
)
from loopwalk_oracles.laws import has_word
from loopwalk_oracles.texts import in_files, words_in

_FIRST, _SAMPLE = "fault/first", "fault/sample"
_MOST = {_FIRST: 4, _SAMPLE: 14}
_MOST_OF_ALL = 100
_ONCE, _ONWARD = False, True
# By operation, those that show the most first.
_TRIED: dict[str, list[tuple[Failure, bool]]] = {
    "write": [
        ("full-disk", _ONWARD),
        ("io-error", _ONCE),
        ("short-write", _ONCE),
        ("short-write", _ONWARD),
        ("full-disk", _ONCE),
        ("io-error", _ONWARD),
    ],
    "rename": [("io-error", _ONCE), ("no-permission", _ONWARD)],
    "create": [("no-permission", _ONCE), ("full-disk", _ONWARD)],
    "truncate": [("no-permission", _ONCE), ("io-error", _ONWARD)],
    "open": [("no-permission", _ONCE), ("no-permission", _ONWARD)],
    "sync": [("io-error", _ONCE)],
    "mkdir": [("full-disk", _ONCE)],
    "link": [("no-permission", _ONCE)],
    "remove": [("no-permission", _ONCE)],
}


@probe("fault", usual=False, asked_on=("migration",), is_input=True)
def fail(experiment: Experiment) -> None:
    """`fault/from/DAMAGE/FAILURE/POINT` starts with that one, and goes on unless that damage shows."""
    for label in asked(experiment, "fault") if experiment.result.ok else ():
        if not experiment.can_intercept:
            record = Record(experiment, label, Inspector(experiment, label, experiment.after))
            record.note(UNKNOWN, why="this machine cannot make a write fail")
            return
        watched = watch(experiment, label)
        record = Record(experiment, label, inspector := Inspector(experiment, label, watched.end))
        if not watched.result.ok:
            record.note(UNKNOWN, why=f"`{watched.result.command}` fails when it is intercepted")
            continue
        wanted, first = _named_in(label)
        judged: set[Hashable] = set()
        for fault in dict.fromkeys([*first, *_faults(experiment, watched)[: _MOST.get(label, _MOST_OF_ALL)]]):
            failed = experiment.run(experiment.before, experiment.result.invocation.with_fault(fault), label)
            outcome = failed.result.kind, bool(failed.result.stderr), content_of(experiment, failed.end)
            if failed.course.struck and outcome not in judged:
                judged.add(outcome)
                _inspect(experiment, inspector, record, watched, failed)
            if wanted in record.sorts:
                break
        record.close(watched)


def _named_in(label: str) -> tuple[str, list[AtPoint]]:
    _, _, damage, failure, point = label.split("/", 4) if label.count("/") > 3 else [""] * 5
    action, _, onward = failure.partition(" ")
    return damage, [AtPoint(cast(Any, action), point, bool(onward))] if action in get_args(Failure) else []


def _faults(experiment: Experiment, watched: Called) -> list[AtPoint]:
    """At the first and the last point of each sort on each file. Writes of data come first."""
    locks, names = set(locks_of([watched])), dict[tuple[str, str], list[str]]()
    for point in of_the_state(experiment, watched):
        names.setdefault((point.does, point.path), []).append(point.name)

    def is_data(does: str, path: str) -> bool:
        is_lock = path in locks and all(point.path != path for point in watched.course.points if point.to)
        return does == "write" and not (is_lock and watched.end.content(path) is None)

    # In the first turn, a failure that lasts starts at the first point, and a single one is at the last.
    tried = {
        key: [
            AtPoint(failure, points[0] if onward == is_first_turn else points[-1], onward)
            for is_first_turn in (True, False)
            for failure, onward in _TRIED.get(key[0], ())
        ]
        for key, points in names.items()
    }
    leading = [fault for key, faults in tried.items() if is_data(*key) for fault in faults[:2]]
    short = [faults[2] for key, faults in tried.items() if is_data(*key)]
    others = (fault for turn in zip_longest(*tried.values()) for fault in turn if fault)
    return list(dict.fromkeys([*leading, *short, *others]))


def _inspect(
    experiment: Experiment, inspector: Inspector, record: Record, watched: Called, failed: Called
) -> None:
    fault, left = failed.result.fault, failed.end
    assert isinstance(fault, AtPoint)
    if failed.result.kind is Kind.CRASH:
        record.add(Damage("traceback"), failed, failed)
    # For a write that changes only the layout of a file, the old state is the same as the new.
    is_seen = not experiment.same_state(experiment.before, watched.end) and not _spares_its_file(
        experiment, watched.end, failed
    )
    if not experiment.differing(watched.end, left) or (is_seen and experiment.same_state(watched.end, left)):
        return
    is_false = False
    if failed.result.ok and (found := _false_success(experiment, inspector, watched, failed)):
        record.add(found[0], failed, failed, smell=found[1])
        is_false = True
    # A call that may not remove or rename its lock has no way to release it.
    may_tidy = not fault.onward and fault.point.partition(" ")[0] not in ("remove", "rename")
    for damage in inspector.damage(left, next_write=False) if content_of(experiment, left) else ():
        if (may_tidy or damage.sort != "stale lock") and not (is_false and damage.sort == "half done"):
            record.add(damage, failed, failed)


def _false_success(
    experiment: Experiment, inspector: Inspector, watched: Called, failed: Called
) -> tuple[Damage, bool] | None:
    """With whether it is only a smell. A tool may go on without a log or a cache that no read shows."""
    old, new, left, reads = experiment.before, watched.end, failed.end, inspector.reads
    # What two runs agree on is no random text.
    due = experiment.net_changes(old, new) & experiment.net_changes(old, experiment.after)
    made = experiment.net_changes(old, left)
    stored, now = in_files(experiment, old, new).text, in_files(experiment, old, left).text
    own = (
        word
        for word in words_in(*failed.result.args.values())
        if any(repr(word) in mark for mark in due - made)
    )
    unstored = [word for word in own if has_word(stored, word) and not has_word(now, word)]
    answers = reads.ask(left)
    if reads.changing and not reads.broken(answers):
        if reads.show(1, answers) and not unstored:
            return None
        unstored = unstored or reads.not_yet_shown(answers)
        did_nothing = reads.show(0, answers)
    else:
        did_nothing = bool(due and not due & made) or not experiment.differing(old, left)
        did_nothing = did_nothing or bool(reads.broken(answers)) or _spares_its_file(experiment, new, failed)
        if not (did_nothing or due - made):
            return None
    warns = failed.result.stderr.strip() and not watched.result.stderr.strip()
    return Damage("no effect", lost=unstored), not (did_nothing or (unstored and not warns))


def _spares_its_file(experiment: Experiment, new: Snapshot, failed: Called) -> bool:
    """One that an argument names does not get what it gets in each undisturbed run."""
    wrong = set(experiment.differing(new, failed.end)) - set(experiment.differing(new, experiment.after))
    return not wrong.isdisjoint(failed.result.argv)


@family("faults", priority=72, in_order=True, has_early_share=True)
def faults(point: PerturbationPoint) -> Iterator[Branch]:
    """Each write gets a few failures, and each way of saving gets more."""
    if not saves(point) or (made := point.experiment("fault", point.step())) is None:
        return
    is_new = point.is_first("faults", made.can_intercept and way_of_saving(made, watch(made, "fault")))
    if is_new or made.can_intercept:
        label = _FIRST if not is_new else _SAMPLE if point.is_search else "fault"
        yield point.walk("failed writes", [point.step(label)])


@oracle(
    "fault-safety",
    "A write that meets a full disk or another error says so, and loses no older data",
    needs='effect = "write" on a command',
    is_complete=lambda spec: any(command.effect == "write" for command in spec.commands.values()),
    limited_by=limits.no_write_generated,
    harm="data-loss",
)
def fault_safety(scene: Scene) -> Verdicts:
    return verdicts(scene, "fault", "A failed write")


FAULT_SAFETY = Property("fault-safety", (fault_safety,), (fail,), (faults,))
