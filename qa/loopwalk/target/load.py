"""Finding a target by name, and reading its declarations for one release."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import attrs

from loopwalk.documents.convert import Place, ShapeError, structure, unstructure
from loopwalk.documents.names import MANIFEST
from loopwalk.documents.read import Document, parse_document, read_document
from loopwalk.errors import InputError, suggest
from loopwalk.model.sources import Scoped
from loopwalk.model.step import Step
from loopwalk.model.target import TargetSpec
from loopwalk.target.checks import declaration_errors
from loopwalk.target.partial_load import MAX_ERRORS, load_partly
from loopwalk.target.plugins import Plugin, plugin_in, spec_class_with
from loopwalk.target.releases import VERSION, release_range, why_not_a_release, within, without_v

TARGET_FORMAT = 1
FROM_GIT = "@git:"
_TWICE = "an earlier file of this target gives this too; keep one"


@cache
def bundled_root() -> Path:
    """In the source tree scenarios-path.txt names the top-level folder. A wheel has another copy of it."""
    package = Path(__file__).resolve().parents[1]
    return (package / (package / "scenarios-path.txt").read_text("utf-8").strip()).resolve()


def bundled_names() -> list[str]:
    return sorted(manifest.parent.name for manifest in bundled_root().glob(f"*/{MANIFEST}"))


@attrs.frozen
class Target:
    folder: Path
    documents: tuple[Document, ...]
    everything: TargetSpec  # the declarations for all releases at once
    asked_release: str | None
    plugins: Mapping[str, Plugin] = attrs.field(factory=dict)  # by the name that `plugins` gives each file
    asked_ref: str | None = None  # a commit of the engine to build, as git names it

    @property
    def name(self) -> str:
        return self.everything.name or self.folder.name

    @property
    def location(self) -> str:
        return self.folder.name if self.folder.parent == bundled_root() else str(self.folder)

    @property
    def fixtures(self) -> Path:
        if self.everything.fixtures:
            return self.folder / self.everything.fixtures
        inside, beside = self.folder / "fixtures", self.folder.parent.parent / "fixtures" / self.folder.name
        return beside if beside.is_dir() and not inside.is_dir() else inside

    def spec_for(self, release: str | None) -> TargetSpec:
        data = unstructure(self.everything)
        for override in data.pop("overrides", ()):
            if within(release, override["releases"]):
                data = _overridden(data, override)
        spec: TargetSpec = _for_release(
            structure({**data, "name": self.name}, type(self.everything)), release
        )
        return spec

    def document_for(self, place: Place) -> Document:
        return max(self.documents, key=lambda document: _depth(document.data, place))

    def error(self, place: Place, message: str) -> str:
        return self.document_for(place).error(place, message)


def load_target(reference: str, more: Iterable[object] = (), *, manifest: str | None = None) -> Target:
    """`reference` is a bundled name or a folder, with an optional `@release` or `@git:REF`.

    `more` are plugins. `manifest` is a text to take in place of the folder's target.toml.
    """
    name, from_git, ref = (reference, "", "") if os.path.exists(reference) else reference.partition(FROM_GIT)
    if from_git and not ref:
        raise InputError(f"{reference}: name a commit, a branch or a tag, as in {name}{FROM_GIT}main.")
    folder, release = _locate(name)
    errors: list[str] = []
    documents = _documents(folder, manifest, errors)
    plugins = _plugins(folder, documents)
    cls = spec_class_with([*plugins.values(), Plugin("the caller", tuple(more))])
    data: dict[str, Any] = {}
    damaged: set[Place] = set()
    whole = not errors
    for document in documents:
        try:
            part = load_partly(document, cls, TARGET_FORMAT)
        except InputError as error:
            errors, whole = [*errors, *error.errors], False
            continue
        errors += part.errors
        errors += (document.error(place, _TWICE) for place in _clashes(data, part.data, ()))
        data, damaged = _merged(data, part.data, extend_lists=True), damaged | part.damaged
    if not whole:
        raise InputError(*errors)
    target = Target(folder, tuple(documents), structure(data, cls), release, plugins, ref or None)
    problems = [*declaration_errors(target.everything), *_override_errors(data, cls)]
    problems = [(place, why) for place, why in problems if not _follows_from(damaged, place)]
    if errors := errors + [target.error(place, why) for place, why in problems[:MAX_ERRORS]]:
        raise InputError(*errors)
    if release is not None and (why := _why_not_asked_for(target, release)):
        raise InputError(f"{name}: {why} To build a commit, write {name.rpartition('@')[0]}{FROM_GIT}REF.")
    return target


def _why_not_asked_for(target: Target, release: str) -> str:
    if (source := target.spec_for(release).engine).package:
        return why_not_a_release(source, release)
    exact = "With no package under [engine], name an exact one, such as 1.2.0."
    return "" if VERSION.fullmatch(release) else f"{release!r} is not a release. {exact}"


def _documents(folder: Path, manifest: str | None, errors: list[str]) -> list[Document]:
    main = (
        read_document(folder / MANIFEST) if manifest is None else parse_document(folder / MANIFEST, manifest)
    )
    documents = {main.path: main}
    includes = main.data.get("include")
    for index, glob in enumerate(includes if isinstance(includes, list) else ()):
        paths: list[Path] = []
        with suppress(TypeError, ValueError, LookupError, AttributeError, NotImplementedError, OSError):
            paths = sorted(folder.glob(glob))  # each Python has its own way to refuse a pattern
        if not paths:
            errors.append(main.error(("include", index), f"no file in {folder} matches {glob!r}"))
        for path in (path for path in paths if path not in documents):
            try:
                documents[path] = document = read_document(path)
            except InputError as error:
                errors += error.errors
                continue
            if "include" in document.data:
                errors.append(document.error(("include",), f"only {MANIFEST} may include; move this there"))
    return list(documents.values())


def _plugins(folder: Path, documents: list[Document]) -> dict[str, Plugin]:
    plugins = {}
    for document in documents:
        names = document.data.get("plugins")
        for index, name in enumerate(names if isinstance(names, list) else ()):
            if isinstance(name, str) and not os.path.isfile(folder / name):
                raise InputError(document.error(("plugins", index), f"there is no {name!r} in {folder}"))
            if isinstance(name, str) and name not in plugins:
                plugins[name] = plugin_in(folder / name)
    return plugins


def _clashes(base: Any, other: Any, place: Place) -> Iterator[Place]:
    """Tables and lists add up across files. A single value given twice would silently lose one."""
    if isinstance(base, dict) and isinstance(other, dict):
        for key in sorted(base.keys() & other.keys()):
            yield from _clashes(base[key], other[key], (*place, key))
    elif place == ("command",) or (
        base != other and not (isinstance(base, list) and isinstance(other, list))
    ):
        yield place


def _follows_from(damaged: set[Place], place: Place) -> bool:
    return any(place[:size] in damaged for size in range(min(len(place), 1), len(place) + 1))


def _override_errors(data: dict[str, Any], cls: type[TargetSpec]) -> Iterator[tuple[Place, str]]:
    known = set(declaration_errors(structure(data, cls))) if data.get("overrides") else set()
    for index, override in enumerate(data.get("overrides", ())):
        if not isinstance(override.get("releases"), str):
            yield ("overrides", index), 'say which releases it is for, as in releases = "<2"'
            continue
        try:
            release_range(override["releases"])
            errors = list(declaration_errors(structure(_overridden(data, override), cls)))
        except ShapeError as error:
            errors = error.errors
        except ValueError as error:
            errors = [(("releases",), str(error))]
        yield from ((("overrides", index, *place), why) for place, why in errors if (place, why) not in known)


def _locate(reference: str) -> tuple[Path, str | None]:
    name, release = reference, None
    if not os.path.exists(reference) and (found := re.fullmatch(r"(.+)@([^/@]*)", reference)):
        name, release = found[1], without_v(found[2])
    path = Path(name)
    if path.name == MANIFEST and os.path.isfile(path):
        return path.resolve().parent, release
    if os.path.isfile(path / MANIFEST):
        return path.resolve(), release
    if name in bundled_names():
        return bundled_root() / name, release
    if os.path.isdir(path):
        raise InputError(f"{path}: there is no {MANIFEST} in this folder. `loopwalk init` writes one.")
    raise InputError(
        f"{name}: neither a folder with a {MANIFEST} nor a bundled target; {suggest(name, bundled_names())}"
    )


def _merged(base: Any, other: Any, *, extend_lists: bool) -> Any:
    if isinstance(base, dict) and isinstance(other, dict):
        return base | {
            key: _merged(base.get(key), value, extend_lists=extend_lists) for key, value in other.items()
        }
    return base + other if extend_lists and isinstance(base, list) and isinstance(other, list) else other


def _overridden(data: dict[str, Any], override: dict[str, Any]) -> Any:
    changes = {key: value for key, value in override.items() if key not in ("releases", "reason")}
    return _merged(data, changes, extend_lists=False)


def _for_release(value: Any, release: str | None) -> Any:
    """Without the declarations that are for other releases. Steps are left to the scenario loader."""

    def applies(inner: Any) -> bool:
        return not isinstance(inner, Scoped) or within(release, inner.releases)

    if isinstance(value, tuple):
        return tuple(_for_release(inner, release) for inner in value if applies(inner))
    if isinstance(value, dict):
        return {key: _for_release(inner, release) for key, inner in value.items() if applies(inner)}
    if attrs.has(type(value)) and not isinstance(value, Step):
        # A field that is left out takes its default.
        return type(value)(**_for_release(attrs.asdict(value, recurse=False), release))
    return value


def _depth(data: Any, place: Place) -> int:
    try:
        return 1 + _depth(data[place[0]], place[1:])
    except (LookupError, TypeError):
        return 0
