"""All the properties, oracles and mutations that one target has."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import attrs

from loopwalk.errors import InputError, suggest
from loopwalk.judge.judge import Judge
from loopwalk.judge.oracle import Oracle
from loopwalk.model.schedule import RELATIONS, USUAL, Family, ProbeKind, Schedule
from loopwalk.model.selectors import regex
from loopwalk.model.target import RegexMutation, TargetSpec
from loopwalk.mutations import BUILT_IN, Edit, Mutation, Subject
from loopwalk.properties.property import Learner, Property
from loopwalk.target.load import Target
from loopwalk.target.plugins import Plugin, installed_plugins, plugin_in

T = TypeVar("T")
Extension = Property | Oracle | Mutation

_ID = re.compile("[a-z0-9]+(-[a-z0-9]+)*")
_ADVICE = "Use @loopwalk.oracle or loopwalk.Mutation, or loopwalk.properties.Property."


@attrs.frozen
class Plugins:
    oracles: dict[str, Oracle]
    mutations: dict[str, Mutation]
    schedule: Schedule
    probes_for: dict[str, set[str]]  # by oracle: the labels of its own property's probes
    learners: tuple[Learner, ...] = ()

    def judge(self, spec: TargetSpec) -> Judge:
        return Judge(spec, self.oracles.values(), self.schedule)


def load_plugins(target: Target | None, spec: TargetSpec, more: Iterable[Extension] = ()) -> Plugins:
    """Raises InputError, naming each one that is unfit."""
    installed = [member for plugin in installed_plugins() for member in _extensions(plugin)]
    own = [member for plugin in _targets_own(target, spec) for member in _extensions(plugin)]
    own += [("target.toml", _regex_mutation(*declared)) for declared in spec.mutations.items()]
    own += [("the caller", member) for member in more]
    found = [*(("loopwalk", mutation) for mutation in BUILT_IN), *_not_replaced(installed, own), *own]
    parts: dict[tuple[str, str], object] = {}
    errors = []
    for source, member in found:
        for part in member.parts if isinstance(member, Property) else [member]:
            if problem := _register(part, parts):
                errors.append(f"{source}: {problem}")

    def all_of(cls: type[T]) -> dict[str, T]:
        return {name: part for (_, name), part in parts.items() if isinstance(part, cls)}

    families = sorted(all_of(Family).items(), key=lambda named: named[1].priority)
    schedule = Schedule(all_of(ProbeKind), dict(families))
    probes_for = {
        oracle.id: {kind.label for kind in member.probes}
        for _, member in found
        if isinstance(member, Property) and not errors
        for oracle in member.oracles
    }
    learners = dict.fromkeys(member.learns for _, member in found if isinstance(member, Property))
    plugins = Plugins(all_of(Oracle), all_of(Mutation), schedule, probes_for, tuple(filter(None, learners)))
    if target and not errors:
        errors += _unknown_names(target, spec, plugins)
    if errors:
        raise InputError(*errors)
    return plugins


def _targets_own(target: Target | None, spec: TargetSpec) -> Iterator[Plugin]:
    if target is None:
        return
    for index, name in enumerate(spec.plugins):
        if name in target.plugins:
            yield target.plugins[name]
        elif (target.folder / name).is_file():  # one that only an override names
            yield plugin_in(target.folder / name)
        else:
            raise InputError(target.error(("plugins", index), f"there is no {name!r} in {target.folder}"))


def _extensions(plugin: Plugin) -> list[tuple[str, object]]:
    if not (
        found := [member for member in plugin.members if isinstance(member, Extension | ProbeKind | Family)]
    ):
        raise InputError(f"{plugin.source}: it defines no oracle or mutation. {_ADVICE}")
    return [(plugin.source, member) for member in found]


def _not_replaced(installed: list[tuple[str, Any]], own: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """A target's own property takes the place of an installed one with its id."""
    ids = {member.id for _, member in own if isinstance(member, Property)}
    replaced = [member for _, member in installed if isinstance(member, Property) and member.id in ids]
    gone = {id(part) for member in replaced for part in (member, *member.parts)}
    return [(source, member) for source, member in installed if id(member) not in gone]


def _register(part: object, parts: dict[tuple[str, str], object]) -> str:
    """Gives the reason if it cannot be done."""
    function: Callable[..., object]
    match part:
        case Oracle():
            what, name, function = "oracle", part.id, part.check
        case Mutation():
            what, name, function = "mutation", part.id, part.apply
        case ProbeKind():
            what, name, function = "probe", part.label, part.collect
        case Family():
            what, name, function = "family", part.name, part.branches
        case _:
            return f"{part!r} is neither an oracle nor a mutation. {_ADVICE}"
    if not isinstance(name, str) or not _ID.fullmatch(name):
        return f"the {what} {name!r} needs an id of lower-case words joined by hyphens"
    if parts.setdefault((what, name), part) is not part or (what == "probe" and name in (USUAL, RELATIONS)):
        return f"the {what} {name!r} has an id that is taken; choose another"
    try:
        inspect.signature(function).bind(None)
    except (TypeError, ValueError):
        return f"the {what} {name!r} must be a function of one argument"
    return ""


def _unknown_names(target: Target, spec: TargetSpec, plugins: Plugins) -> Iterator[str]:
    for name in spec.oracles.keys() - plugins.oracles.keys():
        yield target.error(("oracles", name), f"unknown oracle {name!r}; {suggest(name, plugins.oracles)}")
    valid = {
        *plugins.mutations,
        *target.everything.mutations,
        *(mutation.family for mutation in plugins.mutations.values()),
    }
    for kind, files in spec.files.items():
        for key in ("keeps", "skip"):
            for name in set(getattr(files, key)) - valid:
                yield target.error(("files", kind, key), f"unknown mutation {name!r}; {suggest(name, valid)}")


def _regex_mutation(name: str, declared: RegexMutation) -> Mutation:
    def apply(subject: Subject) -> Edit | None:
        text = regex(declared.from_).sub(declared.to, subject.content.decode("utf-8", "surrogateescape"))
        return Edit({subject.path: text.encode("utf-8", "surrogateescape")})

    return Mutation(name, declared.reason or f"Rewrites {declared.from_}", apply, declared.keeps, "grammar")
