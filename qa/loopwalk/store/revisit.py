"""Judging a saved run again, with the target as it is now and no engine."""

from pathlib import Path

import attrs

from loopwalk.documents.names import MANIFEST
from loopwalk.errors import InputError
from loopwalk.judge.judge import Judge
from loopwalk.judge.plugins import load_plugins
from loopwalk.model.finding import Doubt, Severity
from loopwalk.model.run import Run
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
    oracles = load_plugins(target, spec).oracles
    again = Judge(spec, oracles.values()).again(run)
    lost = (
        Doubt(
            "",
            0,
            "this oracle was used in the run but is not installed",
            name,
            tally.severity is Severity.VIOLATION,
        )
        for name, tally in run.oracles.items()
        if name not in oracles
    )
    repros = {finding.case: finding.repro for finding in run.findings}
    findings = tuple(attrs.evolve(finding, repro=repros.get(finding.case)) for finding in again.findings)
    return attrs.evolve(again, declarations=spec, findings=findings, doubts=(*again.doubts, *lost))
