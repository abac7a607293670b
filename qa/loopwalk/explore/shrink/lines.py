"""The pass that takes lines out of the files that a repro writes."""

import re
from collections.abc import Sequence, Set

import attrs

from loopwalk.compare.layout import parse_error
from loopwalk.execute.executor import Executor
from loopwalk.explore.shrink.deletion import Part
from loopwalk.explore.shrink.guard import MayChange, calls_end_alike
from loopwalk.explore.shrink.priors import Chances, Clues, Names
from loopwalk.explore.shrink.structure import Structure
from loopwalk.explore.shrink.trials import Trials
from loopwalk.model.step import Step

_LONGEST_SKELETON = 12  # lines
_VALUE = re.compile(r"(?<=[:=]).*")  # lines with the same label are of one sort


def drop_lines(trials: Trials, chances: Chances, other: Executor | None, least_gain: float = 0) -> None:
    """A repro that the `other` release is to replay must not lose a line that this one needs."""
    steps, before = trials.steps, (trials.best, trials.reference)
    try:
        _drop(trials, steps, chances, least_gain)
    finally:
        if other and trials.best is not before[0]:
            # Until the other release has agreed, the longer repro stands.
            shorter, after = trials.steps, (trials.best, trials.reference)
            trials.best, trials.reference = before
            old, new = ([taken.record for taken in trials.walk(walk, other)] for walk in (steps, shorter))
            if old and new and calls_end_alike(old, new):
                trials.best, trials.reference = after


def _drop(trials: Trials, steps: Sequence[Step], chances: Chances, least_gain: float) -> None:
    clues, layout = Clues(trials.best), trials.executor.layout
    made = trials.world_after([step for step in steps[: trials.setup_in(steps)] if step.write is None])
    files: dict[int, tuple[Structure, list[Part]]] = {}
    names: dict[Part, Names] = {}
    for index, step in enumerate(steps[:-1]):
        if step.text and (path := step.write) is not None:
            structure = Structure(step.text, layout.format_of(path))
            own = _parts_of(structure, path, layout.kind_of(path), clues, chances, made.text(path) or "")
            files[index], names = (structure, list(own)), names | own

    def parses(step: Step) -> bool:
        name, content = step.write or "", (step.text or "").encode("utf-8", "replace")
        return not parse_error(name, content, layout.format_of(name))

    def works(kept: Set[Part]) -> bool:
        tried = list(steps)
        for index, (structure, parts) in files.items():
            pieces = (piece for piece, part in zip(structure.pieces, parts, strict=True) if part in kept)
            tried[index] = attrs.evolve(steps[index], text=structure.text(pieces))
            if parses(steps[index]) and not parses(tried[index]):
                return False
        return trials.shows(tried, MayChange.DETAIL if least_gain else MayChange.COUNTS)

    chances.delete(names, works, least_gain)


def _parts_of(
    structure: Structure, path: str, kind: str, clues: Clues, chances: Chances, made: str
) -> dict[Part, Names]:
    """A few lines that the engine itself `made` in the set-up stay, as the least that it calls valid."""
    lines = [structure.lines[piece.lines[0]] for piece in structure.pieces]
    skeleton = {line.strip() for line in made.split("\n")} - {""}
    parts: list[Part] = []
    names: dict[Part, Names] = {}
    for piece, line, guess in zip(structure.pieces, lines, clues.of_lines(path, lines), strict=True):
        named = Names((path, line), (kind, _VALUE.sub("", re.sub(r"\d+", "0", line.strip()))))
        stays = line.strip() in skeleton and len(skeleton) <= _LONGEST_SKELETON
        parent = None if piece.parent is None else parts[piece.parent]
        parts.append(Part(1 if stays else chances.of(named, guess), len(piece.lines), parent))
        names[parts[-1]] = named
    return names
