"""Judging a saved run again, with the target as it is now and no engine."""

from pathlib import Path

import attrs

from loopwalk.documents.convert import ShapeError, structure, unstructure
from loopwalk.documents.names import MANIFEST
from loopwalk.errors import InputError
from loopwalk.model.finding import Doubt, Severity
from loopwalk.model.run import Run
from loopwalk.model.target import TargetSpec
from loopwalk.properties.registry import load_plugins
from loopwalk.target.load import Target, bundled_names, load_target


def target_of(run: Run, given: str | None = None) -> Target | None:
    """None if it is not on this machine."""
    engine = run.provenance.engine
    location = given or engine.location
    if not given and location not in bundled_names() and not Path(location, MANIFEST).is_file():
        return None
    target = load_target(location)
    if target.name != engine.target:
        raise InputError(
            f"{location}: this is the target {target.name}, but the run is of {engine.target}. "
            "Give its folder with --target."
        )
    return target


def rejudged(run: Run, target: Target | None) -> Run:
    """Oracles, their grades and the masks are today's. All else shaped the walk, and stays as it was."""
    spec = run.declarations
    if target:
        today = target.spec_for(run.provenance.engine.release)
        spec = attrs.evolve(spec, plugins=today.plugins, oracles=today.oracles, masks=today.masks)
        spec = _with_tables_of(type(today), spec)
    plugins = load_plugins(target, spec)
    again = plugins.judge(spec).again(run)
    lost = (
        Doubt(
            "",
            0,
            "this oracle was used in the run but is not installed",
            name,
            tally.severity is Severity.VIOLATION,
        )
        for name, tally in run.oracles.items()
        if name not in plugins.oracles
    )
    repros = {finding.case: finding.repro for finding in run.findings}
    findings = tuple(attrs.evolve(finding, repro=repros.get(finding.case)) for finding in again.findings)
    return attrs.evolve(again, declarations=spec, findings=findings, doubts=(*again.doubts, *lost))


def _with_tables_of(cls: type[TargetSpec], spec: TargetSpec) -> TargetSpec:
    """A report is read without the target's own plugins, so their tables are still plain data."""
    try:
        return structure(unstructure(spec), cls, unknown_keys=True)
    except ShapeError as error:
        raise InputError(
            f"the run's declarations no longer fit the target's plugins: {error}. Make the run again."
        ) from None
