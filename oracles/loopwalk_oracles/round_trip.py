"""Reading back what a write accepted."""

import json
import re
from collections.abc import Iterator

from loopwalk import (
    PASS,
    Objection,
    Observation,
    Reading,
    RunResult,
    Scene,
    StepRecord,
    Verdicts,
    as_text,
    describe,
    leaves,
    oracle,
    passes,
    show,
)
from loopwalk.properties import (
    Experiment,
    Property,
    TargetSpec,
    probe,
    witness,
)
from loopwalk_oracles import keys, limits
from loopwalk_oracles.evidence import readings_stay
from loopwalk_oracles.ingredients import CHARACTERS, LITERAL, LITERALS, LONG, SPACES, TIDIED
from loopwalk_oracles.triggers import file_name, odd_input, reader_of
from loopwalk_oracles.wording import diff_in, files_of, read_as


@probe("read-back", asked_on=("relations", "edge-value"))
def read_back(experiment: Experiment) -> None:
    experiment.observe_claims(experiment.match.command.reads_back)


def _claims(spec: TargetSpec) -> Iterator[keys.Keys]:
    for name, command in spec.commands.items():
        yield from (("commands", name, "reads_back", str(index)) for index in range(len(command.reads_back)))


@oracle(
    "round-trip",
    "What a write accepted reads back the same; a clean refusal passes",
    needs="reads_back on a command",
    is_complete=lambda spec: any(command.reads_back for command in spec.commands.values()),
    limited_by=limits.guessed("every read-back", _claims),
)
def round_trip(scene: Scene) -> Verdicts:
    result = scene.step.result
    if result is None or scene.step.damaged:
        return
    if broken := next((change for change in result.changes if change.broke and not scene.step.mutated), None):
        title = f"`{result.command}` writes {file_name(broken.path)} so that it no longer parses"
        cause, evidence = ("unparsable", broken.file_kind), diff_in([broken])
        files, rests_on = (broken.path,), tuple(keys.of_kinds(scene.spec, [broken.path], "format"))
        yield Objection(
            cause,
            title,
            "a file that parses",
            broken.broke,
            evidence,
            files=files,
            rests_on=rests_on,
            harm="data-loss",
            trigger=odd_input(scene),
        )
        return
    for observed in scene.step.observed("read-back"):
        [reading] = observed.readings
        if passes(observed.test, reading.seen, observed.expected):
            yield PASS
        elif observed.expected != "":  # an empty argument is as good as none
            yield _objection(scene, result, observed)


def _objection(scene: Scene, result: RunResult, observed: Observation) -> Objection:
    [reading], name = observed.readings, result.command
    wanted = as_text(observed.expected)
    seen = "\n".join(as_text(value) for _, value in leaves(reading.value) if value is not None)
    symptom, near = _symptom(wanted, seen) if observed.test in ("equals", "contains") else ("", "")
    holders = [change for change in result.effects if _stem(wanted) in change.diff] or result.effects
    stored_in = min((change.file_kind for change in holders), default="")
    cause = (symptom, stored_in) if symptom else ("missing", name, observed.name)
    is_tidied = symptom == SPACES or (symptom in TIDIED and wanted.split()[-1][-3:] in seen)
    # A write may rightly skip an input file that is not there.
    had_no_input = "absent" in scene.step.awkward and not symptom
    is_doubtful = is_tidied or had_no_input or "" in result.args.values()
    reader = reader_of(reading)
    return Objection(
        cause,
        f"`{name}` mangles {symptom}{' in a value' * ('value' not in symptom)}"
        if symptom
        else f"`{name}` succeeds, but {reader} does not give its value back",
        f"{describe(observed.test, observed.expected, reading.seen)} from {observed.name}",
        show(near) if near and len(seen) > len(near) else read_as(observed),
        {"written": observed.expected, "reader": reading.argv or reading.file, **diff_in(result.effects)},
        needs=(reading.probe,),
        smell=is_doubtful,
        trigger="" if symptom else odd_input(scene),
        harm="minor" if is_doubtful else "data-loss" if symptom else None,
        leads=bool(symptom and scene.step.step.plain),
        files=files_of(stored_in, holders) if symptom else (),
        rests_on=keys.of_claim(scene.spec, result, "reads_back", observed),
        witnesses=[
            *_never_printed(scene.step, result, reading, observed.expected),
            *readings_stay(result, [reading]),
        ],
    )


def _never_printed(
    step: StepRecord, write: RunResult, reading: Reading, value: object
) -> Iterator[witness.Witness]:
    if isinstance(value, str) and (read := step.call_for(reading)):
        spellings = {value, *(json.dumps(value, ensure_ascii=ascii)[1:-1] for ascii in (True, False))}
        yield witness.every(
            [witness.exits(write), *(~witness.says(read, text) for text in sorted(spellings))]
        )


def _stem(value: str) -> str:
    """Enough of its start to find it by."""
    return found[0] if (found := re.match(r"\w{3,4}", value.lstrip())) else value.lstrip()[:4]


def _symptom(wanted: str, seen: str) -> tuple[str, str]:
    """What was mangled, and the text where that shows. Nothing if the value is not there at all."""
    if not seen:
        return "", ""
    if LITERAL.fullmatch(wanted):
        return LITERALS if len(seen) < 12 else "", ""
    if wanted.strip(" ") in seen or re.sub(" +", " ", wanted).strip(" ") in seen:
        return SPACES if wanted not in seen else "the text around a value", seen[:160]
    starts = [found.start() for found in re.finditer(re.escape(_stem(wanted)), seen)]
    if not starts:
        return "", ""
    wanted = wanted.lstrip()
    kept, start = max((_shared_length(wanted, seen[start : start + len(wanted)]), start) for start in starts)
    # The first character that did not survive tells the ingredient.
    lost = wanted[kept:].lstrip(" ")[:1] + wanted[kept - 1 : kept]
    symptoms = (
        name for character in lost for name, pattern in CHARACTERS.items() if re.match(pattern, character)
    )
    return next(symptoms, LONG if kept > 40 else "plain words"), seen[start : start + len(wanted) + 40]


def _shared_length(wanted: str, seen: str) -> int:
    pairs = enumerate(zip(wanted, seen, strict=False))
    return next((index for index, (left, right) in pairs if left != right), min(len(wanted), len(seen)))


ROUND_TRIP = Property("round-trip", (round_trip,), (read_back,))
