"""From a survey to a draft of target.toml, and the steps of a first scenario."""

import attrs

from loopwalk.documents.convert import unstructure
from loopwalk.execute.executor import Executor
from loopwalk.init import answers
from loopwalk.init.claims import Claims
from loopwalk.init.draft import Draft
from loopwalk.init.places import declare_derived, declare_files, declare_state
from loopwalk.init.quantities import declare_quantities
from loopwalk.init.recording import PLACES
from loopwalk.init.routes import declare_routes
from loopwalk.init.shapes import Shape, shapes_of
from loopwalk.init.slots import Types
from loopwalk.init.survey import Survey
from loopwalk.init.take import Take
from loopwalk.init.volatility import declare_masks
from loopwalk.model.result import Kind
from loopwalk.model.step import Step

_PLACEHOLDERS = {PLACES["HOME"]: "{home}", PLACES["PWD"]: "{project}", PLACES["TMPDIR"]: "{scratch}"}


@attrs.define
class Proposal:
    draft: Draft
    shapes: list[Shape]
    steps: list[Step]
    setup: int  # how many of the steps go into target.toml

    def declarations(self) -> Draft:
        if self.setup:
            steps = list(map(unstructure, self.steps[: self.setup]))
            self.draft.seen((), "setup", steps, "Every scenario and every explored walk starts with this.")
        return self.draft


def infer(executor: Executor, survey: Survey) -> Proposal:
    draft = Draft()
    declare_state(survey, draft)
    declare_files(survey, draft)
    unsteady = declare_masks(survey, draft)
    layout, shapes = draft.layout(), shapes_of(survey)
    for shape in shapes:
        draft.seen(shape.table, "run", "")  # it goes first, but its slots have no names yet
        answers.declare_effect(survey, shape, layout, draft)
        answers.declare_output(survey, shape, draft)
        answers.declare_negative(survey, shape, draft)
        answers.declare_mints(survey, shape, draft)
    if varying := [shape.name for shape in shapes if unsteady & set(shape.calls)]:
        why = "their prose varied in a way that no pattern covers, so it is never compared. Narrow this."
        draft.guess(("masks", "whole-answer"), "commands", varying, why)
        draft.seen(("masks", "whole-answer"), "select", "$")
    answers.declare_failures(survey, shapes, draft)
    _remark_on_tidying(survey, shapes, draft)
    declare_derived(executor, survey, [shape.calls[0].step for shape in shapes if shape.reads], draft)
    layout = draft.layout()
    types = Types(survey, shapes, draft)
    types.declare()
    for shape in shapes:
        _declare_rest(survey, shape, draft)
        if shape.effect == "write":
            Claims(types, layout, shape).declare()
    declare_routes(types)
    declare_quantities(survey, shapes, draft)
    steps = _without_shared_env(survey.captures.steps(survey.takes), draft)
    steps = [_with_outcome(step, take, shapes, draft) for step, take in zip(steps, survey.takes, strict=True)]
    _declare_moves(steps[survey.setup :], draft)
    return Proposal(draft, shapes, steps, survey.setup)


def _remark_on_tidying(survey: Survey, shapes: list[Shape], draft: Draft) -> None:
    if opening := next((shape for shape in shapes if survey.opener in shape.calls), None):
        draft.remarks.append(f"Its first call makes its store, so `{opening.name}` is in the set-up.")
        if not opening.in_json and any(take.data is not None for take in opening.calls):
            draft.remarks.append(
                f"As a first call, `{opening.name}` does not answer in JSON, so it is taken for prose. "
                "Give init another read to take its place in the set-up."
            )
    if tidy := ", ".join(f"`{one.name}`" for one in shapes if one.effect == "tidy" and one is not opening):
        draft.remarks.append(
            f'These seem to be reads, yet changed files: {tidy}. If that is a bug, say effect = "read".'
        )


def _declare_rest(survey: Survey, shape: Shape, draft: Draft) -> None:
    draft.seen(shape.table, "run", shape.template)
    if renamed := {slot.name: slot.type for slot in shape.slots if slot.name != slot.type}:
        draft.seen(shape.table, "slots", renamed)
    if survey.only_prepares(shape.calls[0]):
        draft.seen(shape.table, "generate", False, "It is part of the set-up.")
    elif not shape.successes and not shape.reads:
        draft.remarks.append(f"`{shape.name}` never succeeded, so little is known about it.")


def _without_shared_env(steps: list[Step], draft: Draft) -> list[Step]:
    envs = [step.env for step in steps if step.run is not None]
    # Braces mean one thing in a step and another in [env], so such a value stays where it is.
    plain = {name: value for name, value in envs[0].items() if "{" not in value}
    shared = {name: value for name, value in plain.items() if all(env.get(name) == value for env in envs)}
    for name, value in shared.items():
        for folder, placeholder in _PLACEHOLDERS.items():
            value = value.replace(folder, placeholder)
        draft.seen(("env",), name, value)
    return [
        attrs.evolve(step, env={name: one for name, one in step.env.items() if shared.get(name) != one})
        for step in steps
    ]


def _with_outcome(step: Step, take: Take, shapes: list[Shape], draft: Draft) -> Step:
    shape = next((shape for shape in shapes if take in shape.calls), None)
    if shape is None or take.ok or take.result.kind is Kind.CRASH:
        return attrs.evolve(step, outcome="ok")
    code = take.result.exit_code
    if code == 1 and draft.get(shape.table, "exits"):
        return attrs.evolve(step, outcome="any", expect={"exit": code})
    return attrs.evolve(step, outcome="error", expect={"exit": code} if code > 0 else {})


def _declare_moves(steps: list[Step], draft: Draft) -> None:
    for step in steps:
        if path := step.write or step.append:
            table = ("moves", f"{step.action} {path}")
            if not draft.get(table, "steps"):
                draft.seen(
                    table, "steps", [unstructure(step)], "You did this between commands, so explore may too."
                )
