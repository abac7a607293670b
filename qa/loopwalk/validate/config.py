"""The [validate] section, and the errors in it that types alone do not show."""

import graphlib
import math
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Literal

import attrs

from loopwalk.documents.convert import Place
from loopwalk.errors import InputError, suggest
from loopwalk.settings import settings_in
from loopwalk.validate.scope import Scope, matcher

Globs = tuple[str, ...]
Excuse = Literal["flaky", "already-failing"]
RuleKind = Literal["together", "listed", "added-line", "removed", "protected"]
InputErrors = Iterator[tuple[Place, str]]

TESTS = (
    *("**/test/**", "**/tests/**", "**/spec/**", "**/__tests__/**", "**/testdata/**", "**/__snapshots__/**"),
    *("test_*.py", "*_test.*", "*.test.*", "*.spec.*", "*_spec.rb", "*.bats", "conftest.py"),
)
NOT_LOADED = (
    r"ModuleNotFoundError|ImportError|SyntaxError|Cannot find (module|package)|ERR_MODULE_NOT_FOUND"
    r"|\[(build|setup) failed\]|could not compile|cannot find symbol|LoadError"
)
_RULE_KEYS: dict[RuleKind, tuple[set[str], set[str]]] = {  # those it needs, and those it may have too
    "together": ({"paths", "with"}, set()),
    "listed": ({"paths", "in"}, {"pattern"}),
    "added-line": ({"pattern"}, {"paths"}),
    "removed": (set(), {"pattern"}),
    "protected": (set(), {"paths"}),
}
_DEFAULT = Scope()


@attrs.frozen
class Check:
    name: str
    run: tuple[str, ...]
    paths: Globs = ("**",)
    after: tuple[str, ...] = ()
    timeout: float = 600
    optional: bool = False
    tolerate: tuple[Excuse, ...] = ()
    temporary_index: bool = False
    cwd: str = "."
    env: dict[str, str] = attrs.Factory(dict)


@attrs.frozen
class Template:
    """How to run changed tests of a framework that is not built in."""

    name: str
    run: tuple[str, ...]
    paths: Globs
    not_loaded: str = NOT_LOADED


@attrs.frozen
class Rule:
    kind: RuleKind
    name: str = ""
    level: Literal["warning", "failure", "off"] = "warning"
    message: str = ""
    paths: Globs = ()
    with_: Globs = ()
    in_: Globs = ()
    pattern: str = ""


@attrs.frozen
class Config:
    checks: tuple[Check, ...] = ()
    rules: tuple[Rule, ...] = ()
    proofs: tuple[Template, ...] = ()
    prove: tuple[Literal["pytest", "scenarios"], ...] = ("pytest", "scenarios")
    proof_timeout: float = 600
    pytest: tuple[str, ...] = ()
    share: tuple[str, ...] = (".venv", "venv", "node_modules")
    main: str = ""
    jobs: int | None = None
    tests: Globs = TESTS
    docs: Globs = _DEFAULT.docs
    ci: Globs = _DEFAULT.ci
    secrets: Globs | None = None
    max_files: int = _DEFAULT.max_files
    max_file_mib: float = _DEFAULT.max_file_mib
    max_total_mib: float = _DEFAULT.max_total_mib

    @property
    def scope(self) -> Scope:
        return Scope(*(getattr(self, key) for key in Scope._fields))


def read_config(root: Path) -> Config:
    if not (settings := settings_in(root)):
        return Config()
    config = settings.section("validate", Config)
    at = (*settings.at, "validate")
    if errors := [settings.document.error((*at, *place), why) for place, why in _errors(config)]:
        raise InputError(*errors)
    return config


def _errors(config: Config) -> InputErrors:
    for key in ("jobs", "proof_timeout", "max_files", "max_file_mib", "max_total_mib"):
        yield from _positive((key,), getattr(config, key))
    for key in ("tests", "docs", "ci", "secrets"):
        yield from _globs((key,), getattr(config, key) or ())
    for number, folder in enumerate(config.share):
        yield from _inside(("share", number), folder)
    for number, check in enumerate(config.checks):
        yield from _check_errors(("checks", number), check, config.checks)
    for number, template in enumerate(config.proofs):
        yield from _command_errors(("proofs", number), template)
        yield from _expression(("proofs", number, "not_loaded"), template.not_loaded)
    for number, rule in enumerate(config.rules):
        yield from _rule_errors(("rules", number), rule)
    try:
        graphlib.TopologicalSorter({check.name: check.after for check in config.checks}).prepare()
    except graphlib.CycleError as error:
        ring = error.args[1]
        number = [check.name for check in config.checks].index(ring[0])
        yield (
            ("checks", number, "after"),
            f"these wait for each other: {' -> '.join(ring)}; remove one `after`",
        )


def _check_errors(at: Place, check: Check, checks: tuple[Check, ...]) -> InputErrors:
    names = [check.name for check in checks]
    if names.index(check.name) != at[-1]:
        yield (*at, "name"), f"two checks are named {check.name!r}; rename one"
    for name in check.after:
        if name not in names:
            yield (*at, "after"), f"no check is named {name!r}; {suggest(name, names)}"
    yield from _command_errors(at, check)
    yield from _positive((*at, "timeout"), check.timeout)
    yield from _inside((*at, "cwd"), check.cwd)


def _command_errors(at: Place, entry: Check | Template) -> InputErrors:
    if not entry.name.strip():
        yield (*at, "name"), "is empty; give it a name"
    if not entry.run or not entry.run[0].strip():
        yield (*at, "run"), 'names no program; write it like ["make", "test"]'
    if not entry.paths:
        yield (*at, "paths"), 'is empty, so this would never run; ["**"] means all code'
    yield from _globs((*at, "paths"), entry.paths)


def _rule_errors(at: Place, rule: Rule) -> InputErrors:
    globs = {"paths": rule.paths, "with": rule.with_, "in": rule.in_}
    given = {key for key, value in {**globs, "pattern": rule.pattern}.items() if value}
    needed, allowed = _RULE_KEYS[rule.kind]
    for key in sorted(needed - given):
        yield at, f"a {rule.kind!r} rule needs the key {key!r}; add it"
    for key in sorted(given - needed - allowed):
        yield (*at, key), f"a {rule.kind!r} rule does not use {key!r}; remove it"
    for key, value in globs.items():
        yield from _globs((*at, key), value)
    yield from _expression((*at, "pattern"), rule.pattern)


def _positive(at: Place, number: float | None) -> InputErrors:
    if number is not None and not 0 < number < math.inf:
        yield at, f"must be a finite number above 0, not {number}"


def _inside(at: Place, folder: str) -> InputErrors:
    if folder.startswith("/") or ".." in PurePosixPath(folder).parts:
        yield at, f"{folder!r} leaves the repository; give a path from its root"


def _expression(at: Place, pattern: str) -> InputErrors:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        yield at, f"not a regular expression: {error}; write it in 'single quotes' and escape ( [ * with \\"


def _globs(at: Place, globs: Globs) -> InputErrors:
    """A glob that can match nothing would switch its check off in silence."""
    if globs and all(glob.startswith("!") for glob in globs):
        yield at, 'only excludes, so it can match no file; put "**" first'
    for glob in globs:
        if re.search(r"\{.*,.*\}", glob):
            yield at, f"{glob!r}: braces are not expanded; write one glob for each choice"
        elif re.search(r"\\(?![\[\]?!# ])", glob):
            yield at, f"{glob!r}: separate folders with / and not with a backslash"
        elif not glob.strip() or glob != glob.strip() or glob.startswith(("#", "../")):
            yield at, f"{glob!r} can match no file; write a glob from the repository's root, like 'src/**'"
        else:
            try:
                matcher((glob,))
            except (ValueError, re.error):
                yield at, f"{glob!r} is not a glob; write it as a line of .gitignore"
