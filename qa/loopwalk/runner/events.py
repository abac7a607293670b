"""What a runner tells its front end as it goes. Events may come from any thread."""

from collections.abc import Callable

import attrs

from loopwalk.model.finding import Finding
from loopwalk.model.trace import StepRecord, Trace


@attrs.frozen
class Notice:
    """Something slow is under way, such as an install, or calls are not contained."""

    text: str


@attrs.frozen
class RunStarted:
    steps: int  # as planned, so with those that a `when` will leave out


@attrs.frozen
class StepTaken:
    scenario: str
    record: StepRecord
    calls: int  # engine calls in the whole run so far
    planned: int = 1  # itself, and the steps before it that were left out


@attrs.frozen
class Busy:
    """Work after the steps themselves: perturbing, or running findings again."""

    what: str
    calls: int


@attrs.frozen
class FindingMet:
    """An oracle has just objected. A rerun or a held entry may yet keep it from failing the run."""

    finding: Finding
    place: str = ""  # such as its scenario and step
    build: str = ""  # "old" or "new", in a comparison


@attrs.frozen
class ScenarioEnded:
    trace: Trace


Event = Notice | RunStarted | StepTaken | Busy | FindingMet | ScenarioEnded
Listener = Callable[[Event], None]


def ignore(_: Event) -> None:
    pass


def of_build(listen: Listener, build: str) -> Listener:
    """One that says which release of a comparison each finding is from."""
    return lambda event: listen(attrs.evolve(event, build=build) if isinstance(event, FindingMet) else event)
