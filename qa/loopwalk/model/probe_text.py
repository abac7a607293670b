"""Saying where a probe ran, from its step's record alone."""

from loopwalk.model.trace import Probe, StepRecord

_OF_THE_STEP = {
    "before": "on the files from before the step",
    "after": "",
    "clean": "on the files without the mutation",
    "plain": "on the files from before the odd value",
    "other": "",
}


def circumstances(record: StepRecord, probe: Probe) -> str:
    """Empty for a call that simply follows the step. Probes are numbered from 1."""
    parts = _snapshot(record, probe.snapshot)
    if fault := probe.result.fault:
        parts.append(fault.description)
    return ", ".join(filter(None, parts))


def _snapshot(record: StepRecord, name: str) -> list[str]:
    if state := next((state for state in record.states if state.name == name), None):
        return [*_snapshot(record, state.start), state.description]
    return [_OF_THE_STEP.get(name, f"after probe {name.removeprefix('probe')}")]
