"""What init proposes: a draft of target.toml, and the steps of its first scenarios."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import attrs

from loopwalk.documents.convert import unstructure
from loopwalk.documents.slots import literal
from loopwalk.init.arguments import Place
from loopwalk.init.captures import Capture, scenario_steps
from loopwalk.init.command_patterns import CommandPattern
from loopwalk.init.draft import TargetDraft
from loopwalk.init.files import SCENARIO
from loopwalk.init.listings import form_of
from loopwalk.init.names import unused
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.recording import PLACES
from loopwalk.init.selectors import selected
from loopwalk.init.study import Study, Walk
from loopwalk.model.result import Kind
from loopwalk.model.step import Step
from loopwalk.scenario.templates import is_template

_PLACEHOLDERS = {PLACES["HOME"]: "{home}", PLACES["PWD"]: "{project}", PLACES["TMPDIR"]: "{scratch}"}
_GIVEN = "The commands that `loopwalk init` was given"
_FOUND = "The commands that `loopwalk init --discover` found to work"


class ProposedWalk(NamedTuple):
    description: str
    steps: list[Step]  # after the set-up


@attrs.define
class Proposal:
    draft: TargetDraft
    commands: list[CommandPattern]
    setup: list[Step]
    scenarios: dict[str, ProposedWalk]  # by file

    def declarations(self) -> TargetDraft:
        if self.setup:
            steps = list(map(unstructure, self.setup))
            self.draft.seen((), "setup", steps, "Every scenario and every explored walk starts with this.")
        return self.draft


def propose(study: Study, commands: list[CommandPattern], *, was_given: bool) -> Proposal:
    shared = _declare_env(study)
    first, *others = (_steps(study, walk, commands, shared) for walk in study.walks)
    scenarios = {SCENARIO: ProposedWalk(_GIVEN if was_given else _FOUND, first[study.setup :])}
    for steps in others:  # the walk of --discover starts with the user's steps
        scenarios["discovered.toml"] = ProposedWalk(_FOUND, steps[study.setup - bool(study.first_use_read) :])
    _declare_moves([step for walk in scenarios.values() for step in walk.steps], study.draft)
    return Proposal(study.draft, commands, first[: study.setup], scenarios)


def _declare_env(study: Study) -> dict[str, str]:
    envs = [call.step.env for call in study.walks[0].calls if call.runs_tool]
    # [env] takes no Jinja, so such a value stays in its step.
    plain = {name: value for name, value in envs[0].items() if not is_template(value)}
    shared = {name: value for name, value in plain.items() if all(env.get(name) == value for env in envs)}
    for name, value in shared.items():
        value = literal(value)
        for folder, placeholder in _PLACEHOLDERS.items():
            value = value.replace(folder, placeholder)
        study.draft.seen(("env",), name, value)
    return shared


def _steps(
    study: Study, walk: Walk, commands: Sequence[CommandPattern], shared: dict[str, str]
) -> list[Step]:
    steps = scenario_steps(
        walk.calls,
        walk.second,
        lambda token: form_of(study, token),
        dict(_numbered_ids(study, walk, commands)),
    )
    return [
        _with_outcome(
            attrs.evolve(
                step, env={name: value for name, value in step.env.items() if shared.get(name) != value}
            ),
            call,
            commands,
            study.draft,
        )
        for step, call in zip(steps, walk.calls, strict=True)
    ]


def _numbered_ids(
    study: Study, walk: Walk, commands: Sequence[CommandPattern]
) -> Iterator[tuple[tuple[int, Place], Capture]]:
    """Each id that was typed, with the latest write of its kind that announced it."""
    ids = (
        value for command in commands for slot in command.slots for value in slot.values if value.role == "id"
    )
    for value in (value for value in ids if value.call in walk.calls):
        index = walk.calls.index(value.call)
        maker = next((command for command in commands if value.maker in command.calls), None)
        selector = study.draft.get(maker.table, "mints") if maker else None
        for source, call in enumerate(walk.calls[:index]):
            if (
                maker
                and selector
                and call in maker.calls
                and selected(selector, call, maker.output) == value.text
            ):
                yield (index, value.place), Capture(source, selector)


def _with_outcome(
    step: Step, call: RecordedCall, commands: Sequence[CommandPattern], draft: TargetDraft
) -> Step:
    command = next((command for command in commands if call in command.calls), None)
    if not call.runs_tool or call.ok or call.result.kind is Kind.CRASH:
        return attrs.evolve(step, outcome="ok")
    code = call.result.exit_code
    if code == 1 and command and draft.get(command.table, "exits"):
        return attrs.evolve(step, outcome="any", expect={"exit": code})
    return attrs.evolve(step, outcome="error", expect={"exit": code} if code > 0 else {})


def _declare_moves(steps: Sequence[Step], draft: TargetDraft) -> None:
    """Edits and other programs. One that needs an id from its own walk cannot be moved to another."""
    for step in steps:
        words = step.exec or (step.action, str(getattr(step, step.action)))
        if step.run is not None or any(map(is_template, words)):
            continue
        move = [unstructure(attrs.evolve(step, capture={}, outcome="any" if step.exec else "ok"))]
        if all(draft.get(("moves", name), "steps") != move for name in draft.names("moves")):
            table = ("moves", unused(" ".join(words[:2]), draft.names("moves"), " "))
            draft.seen(table, "steps", move, "You did this between commands, so explore may too.")
