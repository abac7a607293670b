"""Every argument counts: an option has its effect beside another, and leaves no placeholder when left out."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import combinations, islice, pairwise

from loopwalk import Invocation, Scene, Verdicts, oracle
from loopwalk.properties import (
    TRACER,
    Branch,
    Called,
    Experiment,
    PerturbationPoint,
    Property,
    examples_of,
    family,
    probe,
    slots_in,
)
from loopwalk_oracles import keys
from loopwalk_oracles.input_files import BLANK, blank_records, input_files
from loopwalk_oracles.items import options_of, stores, with_tracer
from loopwalk_oracles.laws import Check, Rule, Sight, has_word, label_for, verdicts
from loopwalk_oracles.texts import field_of, in_files, lines_of, value_of

LAW = "arguments"
_MOST_PAIRS = 6
_PLACEHOLDER = re.compile(r"\b(?:null|nil|None)\b")
_RULES = {
    **BLANK,
    "placeholder": Rule("Without its {1}, `{0}` stores a placeholder for it", grouped_by=1),
    "pair": Rule("`{0}` stores its {1} alone, but not beside another option", "data-loss"),
}


@probe(LAW, usual=False)
def leave_each_out(experiment: Experiment) -> None:
    """For each optional slot that has a tracer."""
    blank_records(experiment)
    result = experiment.result
    optional = [slot for option in experiment.match.options for slot in slots_in(" ".join(option))]
    traced = {slot: words[0] for slot in optional if (words := TRACER.findall(result.args.get(slot, "")))}
    for slot, word in traced.items() if result.ok else ():
        if not experiment.wants(label := label_for(LAW, "without", slot), usually=False):
            continue
        without = experiment.run(
            experiment.before, experiment.with_values(result.invocation, {slot: None}), label
        )
        if not stores(without.result):
            continue
        whole, less = (
            in_files(experiment, experiment.before, made.end) for made in (experiment.call, without)
        )
        if has_word(whole.text, word):
            _no_placeholder(experiment, label, slot, without)
        for other in (other for other in traced if other != slot):
            alone = experiment.run(
                experiment.before, experiment.with_values(result.invocation, {other: None}), label
            )
            own = _fields(experiment, alone, word)
            # Two options for one field cannot both win.
            if own and not own & _fields(experiment, without, traced[other]):
                Check(experiment, (label,), "pair", (result.command, other)).includes(
                    [traced[other]], less, whole
                )


def _fields(experiment: Experiment, made: Called, word: str) -> set[tuple[str, ...]]:
    files = experiment.versions(experiment.before, made.end)
    return {
        field_of(file.path, line)
        for file in files
        for line in lines_of(file.new)
        if has_word(line.text, word)
    }


def _no_placeholder(experiment: Experiment, label: str, slot: str, without: Called) -> None:
    """A null that the format has for that purpose is none."""

    def gained(made: Called) -> Counter[tuple[str, str]]:
        files = experiment.versions(experiment.before, made.end)
        lines = (
            (file.path, line)
            for file in files
            for line in Counter(lines_of(file.new)) - Counter(lines_of(file.old))
        )
        return Counter((path, value_of(line)) for path, line in lines if line.type in ("", "string"))

    control, trial = (
        Sight(
            "\n".join(text for _, text in lines),
            made.end,
            file=min((path for path, _ in lines), default=None),
        )
        for made in (experiment.call, without)
        for lines in [gained(made)]
    )
    found = _PLACEHOLDER.findall(trial.text) or ["null"]
    # "None" is also a word for people.
    check = Check(
        experiment, (label,), "placeholder", (without.result.command, slot), without.end, found == ["None"]
    )
    check.lacks(found, control, trial, lambda text, word: word in _PLACEHOLDER.findall(text))


@family(LAW, priority=46)
def options_in_pairs(point: PerturbationPoint) -> Iterator[Branch]:
    if not (stores(point.result) and point.result.declared):
        return
    options = options_of(point.spec, point.result.command)

    def call(*chosen: tuple[str, str], tracers: bool) -> Invocation | None:
        values = {}
        for command, slot in ((command, slot) for command, option in chosen for slot in slots_in(option)):
            kind = point.spec.type_of(command, slot)
            for usual in [point.match.args.get(slot), *point.existing(kind), *examples_of(kind)]:
                if usual is not None and slot not in values:
                    values[slot] = (tracers and with_tracer(kind, usual, command, slot)) or usual
        return point.with_options(chosen[0][0], [option for _, option in chosen], values)

    storing = []
    for option in options:
        if (single := call(option, tracers=True)) and TRACER.search(" ".join(single.inputs)):
            yield (branch := point.walk(f"option {option[1]}", [point.step(LAW, call=single)]))
            storing += [option] * bool(branch.steps[0].observed(LAW))
    others = [option for option in options if option not in storing]
    pairs = [*islice(combinations(storing, 2), _MOST_PAIRS), *pairwise([*storing[-1:], *others])]
    for first, other in (pair for pair in pairs if pair[0][0] == pair[1][0]):
        if both := call(first, other, tracers=other in storing):
            yield point.walk(f"options {first[1]} and {other[1]}", [point.step(LAW, call=both)])


@oracle(LAW, "An option has its effect beside another, and what is left out stores no placeholder")
def arguments(scene: Scene) -> Verdicts:
    return verdicts(scene, LAW, _RULES, rests_on=(keys.MASKS,))


ARGUMENTS = Property(LAW, (arguments,), (leave_each_out,), (options_in_pairs, input_files))
