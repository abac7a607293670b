"""Perturbing a step's arguments: awkward values, other spellings of ids, and races."""

from collections.abc import Iterator

import attrs

from loopwalk.model.selectors import regex
from loopwalk.model.step import Step
from loopwalk.model.trace import Branch
from loopwalk.perturb.awkward import fragments, joined, whole_values
from loopwalk.perturb.site import Site, culprits
from loopwalk.target.grammar import with_value

_PROBES = ("read-back", "ensures", "repeat", "ids")
_RACERS = ("Alder", "Birch", "Cedar", "Damson", "Elder", "Fig")


def mixed_values(site: Site) -> Iterator[Branch]:
    for slot in site.match.args:
        yield from _mixed(site, slot)


def _mixed(site: Site, slot: str) -> Iterator[Branch]:
    spec = site.caller.spec
    parts = fragments(spec.type_of(site.result.command, slot), spec.state.words)

    def walk(names: list[str]) -> Branch:
        step = _with(site, slot, joined([parts[name] for name in parts if name in names]))
        # The ordinary call comes after, since what it does to a stored awkward value matters too.
        steps = [step, *([site.step()] if site.result.effects else [])]
        return site.walk(_label(slot, names), steps, awkward=names)

    def matters(names: list[str]) -> bool:
        branch = walk(names)
        refused = site.result.ok and not all(result.ok for result in branch.steps[0].calls)
        return site.objects(branch) or (refused and bool(site.result.effects) and len(names) > 2)

    found = list(culprits(list(parts), matters))
    yield from map(walk, found or ([list(parts)] if parts else []))


def single_values(site: Site) -> Iterator[Branch]:
    required = site.caller.grammar.slots(site.result.command) if site.result.declared else []
    for slot, ordinary in site.match.args.items():
        for name, value in whole_values(
            site.caller.spec.type_of(site.result.command, slot), ordinary
        ).items():
            if value is not None or slot in required:
                yield site.walk(_label(slot, [name]), [_with(site, slot, value)], awkward=[name])


def _label(slot: str, classes: list[str]) -> str:
    return f"value {slot}: {', '.join(classes)}"


def _with(site: Site, slot: str, value: str | None) -> Step:
    return site.step(*_PROBES, run=with_value(site.result.argv, site.match, slot, value))


def spellings(site: Site) -> Iterator[Branch]:
    for slot, value in site.match.args.items():
        for rewrite in site.caller.spec.type_of(site.result.command, slot).spellings:
            if (other := regex(rewrite.from_).sub(rewrite.to, value)) != value:
                step = site.step("clean", run=with_value(site.result.argv, site.match, slot, other))
                yield site.walk(f"spelling {slot}", [attrs.evolve(step, same_as=site.result.argv)])


def races(site: Site) -> Iterator[Branch]:
    argvs = racers(site) if site.result.effects and site.result.effect == "write" else ()
    step = attrs.evolve(site.step("serial"), run=None, parallel=argvs)
    for attempt in range(site.race_rounds if len(argvs) > 1 else 0):
        branch = site.walk("race", [step], site.caller.afresh(f"race {attempt}") if attempt else None)
        if site.objects(branch) or attempt == site.race_rounds - 1:
            yield branch
            return


def racers(site: Site) -> tuple[tuple[str, ...], ...]:
    """Calls like this one that should all take effect: with texts of their own, or else ids of their own."""
    match, spec = site.match, site.caller.spec
    kinds = {slot: spec.type_of(match.name, slot) for slot in match.args}
    choices: dict[str, list[str]] = {
        slot: list(kind.examples) if kind.kind == "choice" else list(_RACERS)
        for slot, kind in kinds.items()
        if kind.kind in ("text", "name", "choice") and not kind.ids
    }
    choices = choices or {slot: found[:12] for slot, kind in kinds.items() if (found := site.existing(kind))}
    argvs = []
    for index in range(max(map(len, choices.values()), default=0)):
        argv = site.result.argv
        for slot, values in choices.items():
            argv = with_value(argv, site.caller.grammar.match(argv), slot, values[index % len(values)])
        argvs.append(argv)
    return tuple(dict.fromkeys(argvs))
