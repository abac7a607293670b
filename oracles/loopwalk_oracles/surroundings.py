"""The same call from a subfolder, in another zone, beside foreign files, and on a closed or linked file."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Literal

import attrs

from loopwalk import WORKSPACE, Objection, Scene, Verdicts, oracle
from loopwalk.properties import (
    TRACER,
    Branch,
    Called,
    Experiment,
    Learnt,
    PerturbationPoint,
    Property,
    Scoped,
    Snapshot,
    Table,
    declared_kind,
    described,
    family,
    in_project,
    probe,
)
from loopwalk_oracles import keys
from loopwalk_oracles.habits import View
from loopwalk_oracles.items import Item, stores, traced_step
from loopwalk_oracles.laws import Check, Rule, Sight, verdicts

LAW = "surroundings"
_FOLDER = "nook"
_SETTINGS = {
    "zone-west": {"TZ": "America/Los_Angeles"},
    "zone-east": {"TZ": "Asia/Tokyo"},
    "locale": {"LC_ALL": "C", "LANG": "C"},
}
_FOREIGN, _FOREIGN_TEXT = ".DS_Store", "\0\0\0\1Bud1\n"
_MOST_FOLDERS, _FEW_FILES = 4, 3
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_IN_UTC = re.compile(r"\d\d:\d\d(?::[\d.]+)? ?(?:Z|UTC|GMT|\+00:?00)")
_RULES = {
    "subfolder": Rule("`{0}` gives the same entries in another way from a subfolder"),
    "hidden": Rule("With another {0}, what `{1}` stores is not shown", grouped_by=1),
    "breaks": Rule("With another {0}, `{1}` breaks down", "crash", grouped_by=1),
    "foreign": Rule("A foreign file in its folders makes `{0}` fail", grouped_by=0),
    "foreign-shown": Rule(
        "A foreign file in its folders changes what `{0}` gives", "minor", smell=True, grouped_by=0
    ),
    "mode": Rule("`{0}` resets the permissions of {1}", "data-loss", grouped_by=0),
    "link": Rule("`{0}` replaces a link to {1} with a file", "data-loss", grouped_by=0),
}


@attrs.frozen
class Saving(Scoped):
    keeps: tuple[Literal["mode", "link"], ...] = described("What a write keeps of such a file.", ())


SAVING = Table("saving", Saving, "By kind of file: what must survive when it is saved.")


@probe(LAW, usual=False)
def elsewhere(experiment: Experiment) -> None:
    trials: dict[str, Callable[[Experiment, str], None]] = {
        "subfolder": _from_a_subfolder,
        **dict.fromkeys(_SETTINGS, _with_a_setting),
        "foreign": _beside_foreign_files,
        **dict.fromkeys(("mode", "link"), _saving),
    }
    for name, try_it in trials.items() if experiment.result.ok else ():
        if experiment.wants(label := f"{LAW}/{name}", usually=False):
            try_it(experiment, label)


def _from_a_subfolder(experiment: Experiment, label: str) -> None:
    call, paths = experiment.result.invocation, set(experiment.after.paths) | set(experiment.before.paths)
    # A path that it is given means another file there.
    if (
        call.cwd
        or _FOLDER in paths
        or any(posixpath.normpath(word.rpartition("=")[2]) in (*paths, ".") for word in call.argv if word)
    ):
        return
    start = experiment.with_folder(experiment.before, _FOLDER)
    trial = experiment.run(start, attrs.evolve(call, cwd=_FOLDER), label)
    if stores(experiment.result):
        _is_shown(experiment, label, "folder", start, trial)
    elif trial.result.ok:
        control, seen = (
            Sight.of(made)._replace(text=_placeless(experiment, made)) for made in (experiment.call, trial)
        )
        if control.text != seen.text:
            tops = {path.partition("/")[0] for path in experiment.before.paths if in_project(path)} - {"."}
            bare = experiment.run(experiment.without(experiment.before, sorted(tops)), call, label).said
            stored, shown = (
                set(re.findall(r"\w*[^\W\d]\w\w+", sight.text)) - set(re.findall(r"\w+", bare))
                for sight in (control, seen)
            )
            # A tool may rightly show only what is in the folder, or only what is not in the project.
            if (
                not stored
                or stored - shown - {"true", "false"}
                or control.text.count("\n") != seen.text.count("\n")
            ):
                return
        Check(experiment, (label,), "subfolder", (experiment.result.command.split()[0],)).equals(
            control, seen
        )


def _placeless(experiment: Experiment, made: Called) -> str:
    text = re.sub(rf"{WORKSPACE}/project/?|\.\.?/|/?{_FOLDER}/?", "", experiment.masker.text(made.said))
    return re.sub(r"(?m)(?<!\S)\.\.?(?!\S)| +", " ", text)


def _with_a_setting(experiment: Experiment, label: str) -> None:
    name = label.rpartition("/")[2]
    trial = experiment.run(experiment.before, experiment.result.invocation.with_env(_SETTINGS[name]), label)
    what = name.partition("-")[0]
    if not trial.result.refused:  # a time may rightly be too early or too late there
        check = Check(experiment, (label,), "breaks", (what, experiment.result.command))
        if check.works(experiment.call, trial):
            _is_shown(experiment, label, what, experiment.before, trial)


def _is_shown(experiment: Experiment, label: str, what: str, start: Snapshot, trial: Called) -> None:
    """The reads are made in the same surroundings as the write."""
    view, item = View(experiment, label), Item.of(experiment)
    if item.words and trial.result.ok and (reads := view.showing(item)):
        control, seen = (
            view.by_reads(item, reads, item.end),
            view.by_reads(Item.of(experiment, trial, start), reads, trial.end),
        )
        days = [] if _IN_UTC.search(seen.text) else _DAY.findall(" ".join(item.values.values()))
        wanted = item.words
        if what == "zone":  # which entries fall within "today" depends on it
            wanted = days if any(word in seen.text for word in item.words) else []
        Check(experiment, (label,), "hidden", (what, item.result.command)).includes(wanted, control, seen)


def _beside_foreign_files(experiment: Experiment, label: str) -> None:
    """In the folders that have a file for each entry."""
    globs = [
        glob
        for kind in experiment.spec.files.values()
        for glob in ([kind.glob] if isinstance(kind.glob, str) else kind.glob)
    ]
    found = experiment.before.find([glob for glob in globs if "*" in glob])
    folders = [
        folder
        for path in found
        for folder in (posixpath.dirname(path), posixpath.dirname(posixpath.dirname(path)))
    ]
    folders = [
        folder
        for folder in dict.fromkeys(folders)
        if folder not in ("", "~") and ".git" not in folder.split("/")
    ]
    if not (paths := [f"{folder}/{_FOREIGN}" for folder in folders[:_MOST_FOLDERS]]):
        return
    start = experiment.written(experiment.before, paths, _FOREIGN_TEXT)
    trial, about = experiment.run(start, experiment.result.invocation, label), (experiment.result.command,)
    if Check(experiment, (label,), "foreign", about).works(experiment.call, trial):
        control, seen = (
            Sight.of(made)._replace(text=experiment.masker.text(made.said))
            for made in (experiment.call, trial)
        )
        Check(experiment, (label,), "foreign-shown", about).equals(control, seen)


def _saved(experiment: Experiment) -> Iterator[tuple[str, str]]:
    """The files of a declared kind that the step rewrites, each with that kind."""
    for change in experiment.result.effects:
        kind = declared_kind(experiment.spec, change.path)
        is_file = change.before and change.after and change.before.kind == change.after.kind == "file"
        if kind and is_file and change.how == "changed" and ".git/" not in change.path:
            yield change.path, kind


def _saving(experiment: Experiment, label: str) -> None:
    what, before = label.rpartition("/")[2], experiment.before
    for path, kind in sorted(_saved(experiment), key=lambda pair: experiment.spec.files[pair[1]].private)[:1]:
        start = experiment.restricted(before, [path]) if what == "mode" else experiment.linked(before, path)
        trial = experiment.run(start, experiment.result.invocation, label)
        old, new = start.facts(path), trial.end.facts(path)
        if trial.result.ok and old and new:
            texts = [f"{facts.mode:o}" if what == "mode" else facts.kind for facts in (old, new)]
            # A command that makes a whole tree anew, as a checkout does, saves no file in the usual way.
            is_promised = (
                what in SAVING.of(experiment.spec).get(kind, Saving()).keeps
                and not experiment.result.effects[_FEW_FILES:]
            )
            check = Check(
                experiment, (label,), what, (experiment.result.command, kind), smell=not is_promised
            )
            check.equals(Sight(texts[0], start, file=path), Sight(texts[1], trial.end, file=path))


@family(LAW, priority=39)
def surroundings_of(point: PerturbationPoint) -> Iterator[Branch]:
    if not point.result.ok:
        return
    if not stores(point.result):
        names = ["subfolder", "foreign"] if point.result.effect in ("read", "tidy") else []
        yield from (point.walk(name, [point.step(f"{LAW}/{name}")], inputs=[name]) for name in names)
        return
    for name in ("mode", "link", "foreign"):
        yield point.walk(name, [point.step(f"{LAW}/{name}")], inputs=[name])
    [call] = (traced_step(point) or point.step()).invocations
    has_days = any(map(_DAY.search, call.inputs))
    kinds = tuple(change.file_kind for change in point.result.effects)
    for name in ("subfolder", *_SETTINGS):
        if (has_days and name.startswith("zone")) or point.is_first(
            LAW, name, kinds, call == point.result.invocation
        ):
            odd = (
                call.with_argv(TRACER.sub(r"\g<0>é", word) for word in call.argv)
                if name == "locale"
                else call
            )
            yield point.walk(name, [point.step(f"{LAW}/{name}", call=odd)], inputs=[name])


def learn_saving(point: PerturbationPoint) -> Iterator[Learnt]:
    for what in ("mode", "link") if stores(point.result) else ():
        for observed in point.walk(what, [point.step(f"{LAW}/{what}")]).steps[0].observed(LAW):
            kind = observed.expected["about"][1]
            if observed.readings[1].value["met"] and not point.spec.files[kind].private:
                yield Learnt((SAVING.name, kind), "keeps", [what], "Some write kept these, so all must.")


@oracle(
    LAW,
    "A call does the same in another folder, zone or locale, and keeps modes and links",
)
def surroundings(scene: Scene) -> Verdicts:
    for verdict in verdicts(scene, LAW, _RULES):
        is_of_saving = isinstance(verdict, Objection) and verdict.cause[0] in ("mode", "link")
        rests_on = (SAVING.name,) if is_of_saving else keys.MASKS
        yield attrs.evolve(verdict, rests_on=(rests_on,)) if isinstance(verdict, Objection) else verdict


SURROUNDINGS = Property(LAW, (surroundings,), (elsewhere,), (surroundings_of,), SAVING, learn_saving)
