"""Advice that leads somewhere."""

from collections.abc import Iterator
from typing import Any, ClassVar

import attrs

from loopwalk import (
    ABSENT,
    PASS,
    Objection,
    Observation,
    Reading,
    Scene,
    Verdicts,
    as_text,
    oracle,
    select,
    show,
)
from loopwalk.properties import (
    Errors,
    Experiment,
    Property,
    Source,
    Table,
    TargetSpec,
    described,
    probe,
    refine,
    regex,
    slots_of,
)
from loopwalk_oracles import limits
from loopwalk_oracles.evidence import readings_stay

_MOST_FOLLOWED = 4  # routes that are checked by a call


@attrs.frozen
class Route(Source):
    """Something that the engine tells its user to do next."""

    needs_origin: ClassVar[bool] = True

    resolve: str | None = described(
        "A selector on the same answer that turns {value} into a route.", syntax="selector"
    )
    pattern: str | None = described(
        "A regex that it must match; group 1 is what gets looked up.", syntax="regex"
    )
    allowed: tuple[str, ...] | None = described("The valid routes.")
    among: Source | None = described("Where the valid routes are found.")
    accepted_by: str | None = described(
        "A declared command with one slot that must accept it.", syntax="command"
    )
    normalize: str = described("Filters for the route and for the valid ones.", "", syntax="filters")


def _errors(route: Route, _: TargetSpec) -> Errors:
    if sum(given is not None for given in (route.allowed, route.among, route.accepted_by)) > 1:
        yield (), "give at most one of allowed, among, accepted_by"


ROUTES = Table("routes", Route, "Advice that must lead somewhere.", _errors)


@probe("routes", asked_on=("relations",))
def read_routes(experiment: Experiment) -> None:
    for name, route in ROUTES.of(experiment.spec).items():
        if experiment.wants(f"routes/{name}", usually=route.read == experiment.result.command):
            experiment.observe(*_observations(experiment, name, route))


def _observations(experiment: Experiment, name: str, route: Route) -> Iterator[Observation]:
    """Each has the route as printed and then as resolved. `expected` is what is allowed."""
    reader, label = experiment.reader(experiment.after), f"routes/{name}"
    if not (answer := reader.answer(route, experiment.call.slots, label)):
        return
    printed = answer.select(route.select)
    values = list(
        dict.fromkeys(map(as_text, filter(None, printed if isinstance(printed, list) else [printed])))
    )
    valid = _valid_routes(experiment, route, label) if values else None
    for value in values[: _MOST_FOLLOWED if route.accepted_by else None]:
        resolved = select(route.resolve, answer.roots, {"value": value}) if route.resolve else value
        if route.pattern and resolved is not ABSENT:
            found = regex(route.pattern).search(as_text(resolved))
            resolved = found[1 if found.re.groups else 0] if found else ABSENT
        resolved = refine(route.normalize, resolved)
        target = Reading("resolved", resolved is not ABSENT, None if resolved is ABSENT else resolved, label)
        if (command := route.accepted_by) and command in experiment.spec.commands and target.found:
            slots = dict.fromkeys(slots_of(experiment.spec, command), as_text(target.value))
            if call := reader.invocation(command, slots):
                result = reader.call(call, label).result
                target = attrs.evolve(target, argv=result.argv, refused=result.refused)
        yield Observation("route", name, (answer.reading(value), target), expected=valid)


def _valid_routes(experiment: Experiment, route: Route, label: str) -> Any:
    """None when nothing lists them."""
    allowed = None if route.allowed is None else list(route.allowed)
    if route.among and (
        among := experiment.reader(experiment.after).read(route.among, experiment.call.slots, label)
    ):
        if among.refused:
            return None
        if not among.found:
            return []
        allowed = among.value if isinstance(among.value, list) else [among.value]
    return None if allowed is None else refine(route.normalize, allowed)


@oracle(
    "routing-validity",
    "What the engine tells its user to do next exists",
    needs="[routes.NAME]",
    is_on=ROUTES.of,
    limited_by=limits.guessed_table("routes"),
)
def routing_validity(scene: Scene) -> Verdicts:
    for observed in scene.step.observed("route"):
        printed, resolved = observed.readings
        if not resolved.found:
            problem, expected = "is malformed or resolves to nothing", "a well-formed route"
        elif resolved.refused:
            problem, expected = "is refused", f"something that `{' '.join(resolved.argv or ())}` accepts"
        elif observed.expected is not None and resolved.value not in observed.expected:
            problem, expected = "is not a valid one", f"one of {show(observed.expected)}"
        else:
            yield PASS
            continue
        title = f"The next step that `{printed.source}` suggests for {observed.name} {problem}"
        evidence = {"resolved": resolved.value}
        yield Objection(
            (observed.name, problem),
            title,
            expected,
            show(printed.value),
            evidence,
            needs=(printed.probe,),
            rests_on=(("routes", observed.name), ("routes", observed.name, "read")),
            witnesses=readings_stay(scene.step.calls[0], [printed]),
        )


ROUTING_VALIDITY = Property("routing-validity", (routing_validity,), (read_routes,), declares=ROUTES)
