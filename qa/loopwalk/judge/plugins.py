"""Finding oracles and mutations: in packages by entry point, and in a target's own files."""

import inspect
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

import attrs

from loopwalk.documents.read import read_text
from loopwalk.errors import InputError, suggest
from loopwalk.judge.oracle import Oracle
from loopwalk.model.selectors import regex
from loopwalk.model.target import RegexMutation, TargetSpec
from loopwalk.mutations import BUILT_IN, Edit, Mutation, Subject
from loopwalk.target.load import Target

ENTRY_POINTS = "loopwalk.plugins"
_ID = re.compile("[a-z0-9]+(-[a-z0-9]+)*")

Extension = Oracle | Mutation


@attrs.frozen
class Plugins:
    oracles: dict[str, Oracle]
    mutations: dict[str, Mutation]


def load_plugins(target: Target | None, spec: TargetSpec, more: Iterable[Extension] = ()) -> Plugins:
    """Raises InputError, naming each one that is unfit."""
    found: list[tuple[str, object]] = [*(("loopwalk", one) for one in BUILT_IN), *_installed()]
    if target:
        found += _targets_own(target, spec)
    found += [("target.toml", _regex_mutation(name, one)) for name, one in spec.mutations.items()]
    plugins, errors = Plugins({}, {}), []
    for source, one in [*found, *(("the caller", one) for one in more)]:
        if problem := _unfit(one, plugins):
            errors.append(f"{source}: {problem}")
        elif isinstance(one, Oracle):
            plugins.oracles[one.id] = one
        elif isinstance(one, Mutation):
            plugins.mutations[one.id] = one
    if target and not errors:
        errors += _unknown_names(target, spec, plugins)
    if errors:
        raise InputError(*errors)
    return plugins


@cache
def _installed() -> list[tuple[str, object]]:
    found = []
    for entry in sorted(entry_points(group=ENTRY_POINTS), key=lambda entry: entry.value):
        source = f"the plugin {entry.name!r} ({entry.value})"
        try:
            found += _members(source, entry.load())
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"{source} cannot be loaded: {error!r}. Mend or uninstall it.") from None
    return found


def _targets_own(target: Target, spec: TargetSpec) -> Iterator[tuple[str, object]]:
    for index, name in enumerate(spec.plugins):
        if not (target.folder / name).is_file():
            raise InputError(target.error(("plugins", index), f"there is no {name!r} in {target.folder}"))
        yield from _from_file(target.folder / name)


def _from_file(path: Path) -> list[tuple[str, object]]:
    module = ModuleType(f"loopwalk_plugin_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    source = read_text(path)
    try:
        exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        frames = inspect.getinnerframes(error.__traceback__) if error.__traceback__ else []
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", 1)
        raise InputError(
            f"{path}:{line}: this plugin cannot be loaded: {type(error).__name__}: {error}"
        ) from None
    return _members(str(path), module)


def _members(source: str, loaded: object) -> list[tuple[str, object]]:
    members = vars(loaded).values() if isinstance(loaded, ModuleType) else [loaded]
    if not (found := [one for one in members if isinstance(one, Extension)]):
        raise InputError(
            f"{source}: it defines no oracle or mutation. Use @loopwalk.oracle or loopwalk.Mutation."
        )
    return [(source, one) for one in found]


def _unfit(one: object, plugins: Plugins) -> str:
    if not isinstance(one, Extension):
        return f"{one!r} is neither an oracle nor a mutation. Use @loopwalk.oracle or loopwalk.Mutation."
    what, function = ("oracle", one.check) if isinstance(one, Oracle) else ("mutation", one.apply)
    if not isinstance(one.id, str) or not _ID.fullmatch(one.id):
        return f"the {what} {one.id!r} needs an id of lower-case words joined by hyphens"
    if (plugins.oracles if isinstance(one, Oracle) else plugins.mutations).get(one.id, one) is not one:
        return f"the {what} {one.id!r} has an id that is taken; choose another"
    try:
        inspect.signature(function).bind(None)
    except (TypeError, ValueError):
        return f"the {what} {one.id!r} must be a function of one argument"
    return ""


def _unknown_names(target: Target, spec: TargetSpec, plugins: Plugins) -> Iterator[str]:
    for name in spec.oracles.keys() - plugins.oracles.keys():
        yield target.error(("oracles", name), f"unknown oracle {name!r}; {suggest(name, plugins.oracles)}")
    valid = {
        *plugins.mutations,
        *target.everything.mutations,
        *(one.family for one in plugins.mutations.values()),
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
