"""Errors in one step that its shape does not show."""

import base64
import posixpath
import re
from collections.abc import Collection, Iterator

import attrs

from loopwalk.errors import suggest
from loopwalk.model.globs import HOME, SCRATCH
from loopwalk.model.result import WORKSPACE
from loopwalk.model.selectors import selector
from loopwalk.model.step import ACTIONS, Step
from loopwalk.scenario.plan import TEMPLATED_ARGVS, TEMPLATED_TEXTS
from loopwalk.scenario.templates import is_template
from loopwalk.target.checks import InputErrors, env_errors, expectation_errors, parse_errors
from loopwalk.target.releases import release_range

MAX_STEPS = 100_000
_CONTENTS = ("fixture", "template", "text", "base64", "link")
_GOES_WITH = {
    **dict.fromkeys(("env", "stdin", "cwd", "outcome"), ("run", "parallel", "exec")),
    **dict.fromkeys(("provokes", "probes"), ("run", "parallel")),
    **dict.fromkeys(("fixture", "template", "text", "base64", "rejected"), ("write", "append")),
    **dict.fromkeys(("link", "executable"), ("write",)),
    **dict.fromkeys(("old", "new"), ("edit",)),
    **dict.fromkeys(("files", "size"), ("mutate",)),
    **dict.fromkeys(("expect", "capture"), tuple(action for action in ACTIONS if action != "use")),
    "pauses": ("parallel",),
    **dict.fromkeys(("same_as", "plain", "upgrade"), ("run",)),
}
_NEEDS = {"edit": ("old", "new"), "mutate": ("files",)}
_PLAIN = Step()
_WRITE_POINT = re.compile(r"[a-z]+ .+ #[0-9]+", re.DOTALL)


@attrs.frozen
class Vocabulary:
    """The names that a step may use."""

    points: Collection[str]
    mutations: Collection[str]
    oracles: Collection[str]
    probes: Collection[str]


def step_errors(step: Step, vocabulary: Vocabulary) -> InputErrors:
    if len(step.actions) != 1:
        has = " and ".join(step.actions) or "none"
        yield (), f"a step does one thing: give exactly one of {', '.join(ACTIONS)} (it has {has})"
        return
    yield from _key_errors(step)
    for key, what, valid in (
        ("at", "point", vocabulary.points),
        ("mutate", "mutation", vocabulary.mutations),
        ("provokes", "oracle", vocabulary.oracles),
    ):
        # With no declared loop, `at` is only a label.
        if (name := getattr(step, key)) is not None and name not in valid and valid:
            yield (key,), f"unknown {what} {name!r}; {suggest(name, valid)}"
    for probe in step.probes or ():
        if probe.partition("/")[0] not in vocabulary.probes:
            yield ("probes",), f"unknown probe {probe!r}; {suggest(probe, vocabulary.probes)}"
    for key in ("write", "append", "edit", "delete", "mkdir", "files", "cwd"):
        if (path := getattr(step, key)) is not None and _escapes(path):
            yield (key,), f"{path!r} is not inside the project; give a relative path, or one under ~/"
    yield from expectation_errors(("expect",), step.expect, _selector_or_template)
    for name, text in step.capture.items():
        yield from parse_errors(("capture", name), _selector_or_template, text)
    yield from env_errors(("env",), step.env)
    if step.releases is not None:
        yield from parse_errors(("releases",), release_range, step.releases)
    if step.base64 is not None:
        yield from parse_errors(("base64",), lambda text: base64.b64decode(text, validate=True), step.base64)


def _key_errors(step: Step) -> InputErrors:
    action = step.action
    for key, actions in _GOES_WITH.items():
        if action not in actions and getattr(step, key) != getattr(_PLAIN, key):
            yield (key,), f"{key} goes with {' or '.join(actions)}, not with {action}"
    for key in _NEEDS.get(action, ()):
        if getattr(step, key) is None:
            yield (), f"{action} needs `{key}`; add it"
    if action in ("write", "append") and sum(getattr(step, key) is not None for key in _CONTENTS) != 1:
        yield (), f"{action} needs exactly one of {', '.join(_CONTENTS)}"
    if step.link == "" or "\0" in (step.link or ""):
        yield ("link",), "no link can point there; give a path"
    if step.exec == () or step.old == "" or step.checkout is False:
        yield (action,), "this does nothing; fill it in, or remove the step"
    if step.parallel is not None and not 2 <= len(step.parallel) <= 64:
        yield ("parallel",), "give from 2 to 64 calls"
    if step.pauses and step.parallel and (len(step.parallel) != 2 or len(step.pauses) > 2):
        yield ("pauses",), "give one or two write points, and exactly two calls in `parallel`"
    for index, point in enumerate(step.pauses):
        if not _WRITE_POINT.fullmatch(point):
            yield (
                ("pauses", index),
                'name a write point by what it does, its file and its turn: "write a.txt #1"',
            )
    if isinstance(step.stdin, tuple) and not (step.parallel and len(step.stdin) == len(step.parallel)):
        yield ("stdin",), "give one string, or with `parallel` a list with a string for each call"
    if step.repeat is not None and not 0 < step.repeat <= MAX_STEPS:
        yield ("repeat",), f"must be from 1 to {MAX_STEPS:,}"
    if step.size is not None and not 0 < step.size <= 64 * 2**20:
        yield ("size",), "must be from 1 byte to 64 MiB"
    if any("\0" in word for word in strings_in([step.run, step.exec, step.parallel])):
        yield (action,), "no program can be given a NUL character; remove it"


def templates_in(step: Step) -> Iterator[tuple[str, str]]:
    """Each string of a step that is filled in, with its key."""
    for key in (
        *TEMPLATED_TEXTS,
        *TEMPLATED_ARGVS,
        "parallel",
        "stdin",
        "template",
        "env",
        "expect",
        "capture",
    ):
        if value := getattr(step, key):
            yield from ((key, text) for text in strings_in(value) if is_template(text))


def strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for inner in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from strings_in(inner)


def _escapes(path: str) -> bool:
    outside = path.startswith("/") and not path.startswith(f"{WORKSPACE}/")
    below_root = posixpath.normpath(path.removeprefix(f"{HOME}/").removeprefix(f"{SCRATCH}/"))
    return not path or "\0" in path or outside or below_root.partition("/")[0] == ".."


def _selector_or_template(text: str) -> object:
    return None if is_template(text) else selector(text)
