"""A step, taken in a fresh clone of the project."""

from collections.abc import Iterator

from loopwalk import PASS, Kind, Objection, Scene, Verdicts, oracle
from loopwalk.properties import Branch, Experiment, PerturbationPoint, Property, family, probe, witness
from loopwalk_oracles import keys, limits


@probe("clone", usual=False, is_input=True)
def clone(experiment: Experiment) -> None:
    if experiment.result.ok:
        experiment.run(experiment.cloned(experiment.before), experiment.result.invocation)


@family("clones", priority=90)
def clones(point: PerturbationPoint) -> Iterator[Branch]:
    """A project that has no file yet has nothing to commit."""
    if point.spec.state.committed and point.has_project_files:
        yield point.walk("clone", [point.step("clone")])


@oracle(
    "fresh-checkout",
    "A step that works also works after commit and clone",
    needs="state.committed = true",
    is_complete=lambda spec: spec.state.committed,
    limited_by=limits.guessed("`state.committed`", lambda _: [("state", "committed")]),
)
def fresh_checkout(scene: Scene) -> Verdicts:
    result, cloned = scene.step.result, scene.step.probe("clone")
    if result is None or cloned is None:
        return
    # A "no" can be right there: nothing is left to commit in a clone.
    if cloned.result.ok or cloned.result.kind is Kind.NEGATIVE:
        yield PASS
        return
    cause = ("fails in a clone",) if result.effects else (result.command,)
    title = f"`{result.command}` fails in a fresh clone"
    works = witness.exits(result)
    yield Objection(
        cause,
        title,
        "success, as before the clone",
        cloned.result.outcome,
        needs=("clone",),
        rests_on=(("state", "committed"), *keys.of_outcome(cloned.result)),
        witnesses=[
            works & ~witness.exits(cloned.result, result.exit_code),
            works & witness.quotes(cloned.result, cloned.result.error),
        ],
    )


FRESH_CHECKOUT = Property("fresh-checkout", (fresh_checkout,), (clone,), (clones,))
