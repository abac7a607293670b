"""Records made by hand, for asking one oracle about a case that would be slow or hard to provoke."""

import tomllib

from loopwalk import PASS, FileChange, Kind, Observation, Reading, RunResult, Scene, StepRecord
from loopwalk.documents.convert import structure
from loopwalk.judge.judge import _well_formed
from loopwalk.judge.oracle import History
from loopwalk.model.masks import Masker
from loopwalk.model.result import FileFacts
from loopwalk.model.step import Step
from loopwalk.model.trace import Mutated, Probe
from loopwalk.target.plugins import spec_class_with

FILE, FOLDER = (FileFacts(kind, 1, 0o644, 0, "") for kind in ("file", "folder"))
REFUSED = {"kind": Kind.STRUCTURED_ERROR, "exit_code": 1}


def call(line="put a", kind=Kind.JSON, exit_code=0, **fields):
    argv = tuple(line.split())
    return RunResult(argv, kind, exit_code, **{"command": argv[0], "declared": True, **fields})


def change(path="a.md", how="changed", after=FILE, file_kind="notes", **fields):
    before, after = None if how == "added" else FILE, None if how == "removed" else after
    return FileChange(path, how, file_kind, before, after, **{"diff": "+x", **fields})


def write(line="put a", **fields):
    return call(line, **{"effect": "write", "changes": (change(),), **fields})


def step(result, *evidence, keys=None, **fields):
    """`evidence` is probes, observations and mutations."""
    sorts = {"probes": Probe, "observations": Observation, "mutated": Mutated}
    found = {
        name: tuple(piece for piece in evidence if isinstance(piece, cls)) for name, cls in sorts.items()
    }
    fields = {"changed_state": bool(result.changes), **found, **fields}
    return StepRecord(Step(run=result.argv, **keys or {}), results=(result,), **fields)


def race(*results, keys=None, **fields):
    return StepRecord(Step(parallel=(), **keys or {}), results=results, **fields)


def seen(kind, *values, name="n", **fields):
    """An observation whose sources are called a, b, c and so on."""
    readings = (
        Reading(source, True, value, f"p/{source}") for source, value in zip("abcde", values, strict=False)
    )
    return Observation(kind, name, tuple(readings), **fields)


def mutated(family="style", keeps=True, promised=True, id="m", path="a.md", file_kind="notes", added=()):
    return Mutated(id, family, keeps, path, file_kind, promised, added)


def verdicts(oracle, *steps, target=""):
    """Of the last step. One that the judge would throw out fails the test."""
    spec = structure(tomllib.loads(target), spec_class_with())
    scene = Scene(spec, History(steps), len(steps) - 1, Masker.of(spec), Masker.of(spec, twins=True))
    return [verdict for verdict in oracle.check(scene) if _well_formed(verdict)]


def objection(oracle, *steps, target=""):
    """The only one, among any number of passes."""
    [found] = (verdict for verdict in verdicts(oracle, *steps, target=target) if verdict is not PASS)
    return found


def causes(oracle, *steps, target=""):
    """ "pass", or the cause with its parts joined; a smell's ends in a question mark."""
    return [
        "pass" if verdict is PASS else "/".join(verdict.cause) + "?" * verdict.smell
        for verdict in verdicts(oracle, *steps, target=target)
    ]
