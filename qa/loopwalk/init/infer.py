"""From observations to a draft of target.toml, and the steps of a first scenario."""

import attrs

from loopwalk.documents.convert import unstructure
from loopwalk.documents.slots import literal
from loopwalk.execute.executor import Executor
from loopwalk.init import answers
from loopwalk.init.claims import Claims
from loopwalk.init.command_patterns import CommandPattern, group_calls
from loopwalk.init.draft import TargetDraft
from loopwalk.init.observations import Observations
from loopwalk.init.quantities import declare_quantities
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.init.recording import PLACES
from loopwalk.init.routes import declare_routes
from loopwalk.init.slots import Types
from loopwalk.init.state_files import declare_derived, declare_files, declare_state
from loopwalk.init.unconfirmed import withdraw_unconfirmed
from loopwalk.init.volatility import declare_masks
from loopwalk.model.result import Kind
from loopwalk.model.step import Step
from loopwalk.scenario.templates import is_template
from loopwalk.target.blocks import NETWORK

_PLACEHOLDERS = {PLACES["HOME"]: "{home}", PLACES["PWD"]: "{project}", PLACES["TMPDIR"]: "{scratch}"}


@attrs.define
class Proposal:
    draft: TargetDraft
    commands: list[CommandPattern]
    steps: list[Step]
    setup: int  # how many of the steps go into target.toml

    def declarations(self) -> TargetDraft:
        if self.setup:
            steps = list(map(unstructure, self.steps[: self.setup]))
            self.draft.seen((), "setup", steps, "Every scenario and every explored walk starts with this.")
        return self.draft


def infer(executor: Executor, observed: Observations) -> Proposal:
    draft = TargetDraft()
    _declare_blocks(observed, draft)
    declare_state(observed, draft)
    declare_files(observed, draft)
    unsteady = declare_masks(observed, draft)
    layout, commands = draft.layout(), group_calls(observed)
    for command in commands:
        draft.seen(command.table, "run", "")  # it goes first, but its slots have no names yet
        answers.declare_effect(observed, command, layout, draft)
        answers.declare_output(observed, command, draft)
        answers.declare_negative(observed, command, draft)
        answers.declare_mints(observed, command, draft)
    if varying := [command.name for command in commands if unsteady & set(command.calls)]:
        why = "their prose varied in a way that no pattern covers, so it is never compared. Narrow this."
        draft.guess(("masks", "whole-answer"), "commands", varying, why)
        draft.seen(("masks", "whole-answer"), "select", "$")
    answers.declare_failures(observed, commands, draft)
    _remark_on_tidying(observed, commands, draft)
    declare_derived(
        executor, observed, [command.calls[0].step for command in commands if command.reads], draft
    )
    layout = draft.layout()
    types = Types(observed, commands, draft)
    types.declare()
    for command in commands:
        _declare_rest(observed, command, draft)
        if command.effect == "write":
            Claims(types, layout, command).declare()
    declare_routes(types)
    declare_quantities(observed, commands, draft)
    withdraw_unconfirmed(observed, commands, draft)
    steps = _without_shared_env(observed.captures.steps(observed.recorded), draft)
    steps = [
        _with_outcome(step, call, commands, draft)
        for step, call in zip(steps, observed.recorded, strict=True)
    ]
    _declare_moves(steps[observed.setup :], draft)
    return Proposal(draft, commands, steps, observed.setup)


def _declare_blocks(observed: Observations, draft: TargetDraft) -> None:
    if address := next((address for call in observed.calls for address in call.result.blocked), None):
        draft.guess((), "may_block", [NETWORK], f"it tried to reach {address}, and worked without it.")
        draft.remarks.append(f"It tried to reach {address}, and worked although containment blocked that.")


def _remark_on_tidying(observed: Observations, commands: list[CommandPattern], draft: TargetDraft) -> None:
    if first_use := next((command for command in commands if observed.first_use_read in command.calls), None):
        draft.remarks.append(f"Its first call makes its store, so `{first_use.name}` is in the set-up.")
        if not first_use.in_json and any(call.data is not None for call in first_use.calls):
            draft.remarks.append(
                f"As a first call, `{first_use.name}` does not answer in JSON, so it is taken for prose. "
                "Give init another read to take its place in the set-up."
            )
    if tidy := ", ".join(
        f"`{command.name}`" for command in commands if command.effect == "tidy" and command is not first_use
    ):
        draft.remarks.append(
            f'These seem to be reads, yet changed files: {tidy}. If that is a bug, say effect = "read".'
        )


def _declare_rest(observed: Observations, command: CommandPattern, draft: TargetDraft) -> None:
    draft.seen(command.table, "run", command.template)
    if renamed := {slot.name: slot.type for slot in command.slots if slot.name != slot.type}:
        draft.seen(command.table, "slots", renamed)
    if observed.only_prepares(command.calls[0]):
        draft.seen(command.table, "generate", False, "It is part of the set-up.")
    elif not command.successes and not command.reads:
        draft.remarks.append(f"`{command.name}` never succeeded, so little is known about it.")


def _without_shared_env(steps: list[Step], draft: TargetDraft) -> list[Step]:
    envs = [step.env for step in steps if step.run is not None]
    # [env] takes no Jinja, so such a value stays in its step.
    plain = {name: value for name, value in envs[0].items() if not is_template(value)}
    shared = {name: value for name, value in plain.items() if all(env.get(name) == value for env in envs)}
    for name, value in shared.items():
        value = literal(value)
        for folder, placeholder in _PLACEHOLDERS.items():
            value = value.replace(folder, placeholder)
        draft.seen(("env",), name, value)
    return [
        attrs.evolve(step, env={name: value for name, value in step.env.items() if shared.get(name) != value})
        for step in steps
    ]


def _with_outcome(step: Step, call: RecordedCall, commands: list[CommandPattern], draft: TargetDraft) -> Step:
    command = next((command for command in commands if call in command.calls), None)
    if command is None or call.ok or call.result.kind is Kind.CRASH:
        return attrs.evolve(step, outcome="ok")
    code = call.result.exit_code
    if code == 1 and draft.get(command.table, "exits"):
        return attrs.evolve(step, outcome="any", expect={"exit": code})
    return attrs.evolve(step, outcome="error", expect={"exit": code} if code > 0 else {})


def _declare_moves(steps: list[Step], draft: TargetDraft) -> None:
    for step in steps:
        if path := step.write or step.append:
            table = ("moves", f"{step.action} {path}")
            if not draft.get(table, "steps"):
                draft.seen(
                    table, "steps", [unstructure(step)], "You did this between commands, so explore may too."
                )
