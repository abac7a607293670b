"""Making, around one step, the experiments that it asks for."""

import attrs

from loopwalk.errors import HarnessError, plugin_error
from loopwalk.execute.executor import Executor
from loopwalk.model.result import Kind
from loopwalk.model.schedule import RELATIONS, ProbeKind
from loopwalk.model.trace import StepRecord
from loopwalk.target.blocks import NotJudged
from loopwalk.walk.driver import Transition, blocked_record
from loopwalk.walk.experiment import Experiment, Recording, is_wanted


def examine(executor: Executor, transition: Transition, *, first: bool = False) -> StepRecord:
    """The step's record with its probes. `first` says that the walk has not met this command before."""
    recording = Recording(transition.record)
    for kind in executor.schedule.probes.values():
        if _applies(kind, transition.record):
            try:
                kind.collect(Experiment(executor, transition, kind, recording, first))
            except NotJudged as error:
                return blocked_record(transition.record, error)
            except HarnessError as error:
                return attrs.evolve(transition.record, fault=f"a probe failed: {error}")
            except (Exception, SystemExit) as error:  # a plugin's own crash is no verdict on the engine
                return attrs.evolve(
                    transition.record, fault=f"the probe {kind.label} failed: {plugin_error(error)}"
                )
    return recording.record


def _applies(kind: ProbeKind, record: StepRecord) -> bool:
    if not record.calls or kind.races != (record.step.parallel is not None):
        return False
    if record.result and record.result.kind is Kind.TIMEOUT:
        return False
    # A relation that breaks on mutated files is that mutation's doing, and the control shows it.
    if RELATIONS in kind.asked_on and (record.damaged or record.mutated):
        return False
    return is_wanted(record.step, kind, kind.label, usually=kind.usual)
