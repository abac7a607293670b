"""A scenario as its file spells it. Once its templates are filled in, a step is concrete."""

import posixpath
from collections.abc import Sequence
from typing import Any, Literal

import attrs

from loopwalk.documents.convert import described
from loopwalk.model.invocation import AtPoint, Invocation

SCENARIO_FORMAT = 1
ACTIONS = (
    "run",
    "parallel",
    "exec",
    "write",
    "append",
    "edit",
    "delete",
    "mkdir",
    "mutate",
    "checkout",
    "use",
)


@attrs.frozen
class Takeover:
    """What a call must do on files that another release wrote."""

    from_: str = described("That release, for readers.", "")
    check: Literal["read", "alike", "write", "repeat"] = described(
        "What is at stake: stored data, any other answer, data across a write, or a repeated migration.",
        "read",
    )
    stored_by: str = described("The write whose effect it must show.", "")
    shows: dict[str, int] = described(
        "Lines of the answer, or its values as `PATH = JSON`, each with how often it must occur.", dict
    )
    keeps: tuple[str, ...] = described("Words that the files must still hold afterwards.", ())
    back: bool = described("That release is a later one, so a failure is only a smell.", False)


@attrs.frozen
class Step:
    """A step does one thing: it has exactly one of the keys in ACTIONS."""

    at: str | None = described("A point of the loop. It holds until the next `at`.")
    name: str | None = described("A label for reports.")
    releases: str | None = described("Leave the step out on releases outside this range.")

    when: str | None = described("A Jinja expression. The step is left out when it is false.")

    run: tuple[str, ...] | None = described("Arguments for the engine.")
    parallel: tuple[tuple[str, ...], ...] | None = described("Several engine calls, started at once.")
    pauses: tuple[str, ...] = described(
        "With two calls in `parallel`: the write point at which the first waits, and one for the second.", ()
    )
    exec: tuple[str, ...] | None = described("Another program that the agent runs. It is not judged.")
    env: dict[str, str] = described("More environment variables for this step.", dict)
    stdin: str | tuple[str, ...] | None = described(
        "Text for standard input. With `parallel`, a list gives each call its own."
    )
    cwd: str | None = described("The folder to run in, from the project. By default, the project itself.")
    outcome: Literal["ok", "error", "any"] = described("Whether the call should succeed.", "ok")
    expect: dict[str, Any] = described("Selectors, each with a value or a table of comparisons.", dict)
    capture: dict[str, str] = described("Names for later templates, each with a selector.", dict)
    refused: bool = described("In a repro: the call got no answer when the finding was made.", False)
    idle: bool = described("In a repro: the write changed nothing when the finding was made.", False)
    provokes: str | None = described("An oracle whose violation this step is meant to show.")
    same_as: tuple[str, ...] | None = described("Another spelling of `run` that must do the same.")
    plain: dict[str, str] = described(
        "Slots that have an odd value here, each with a plain one. The walk with those is the control.", dict
    )
    upgrade: Takeover | None = described("In a repro from `compare`: what this call must do on old files.")
    probes: tuple[str, ...] | None = described("The probes to make, in place of the usual ones.")

    write: str | None = described("A file to write, from `fixture`, `template`, `text` or `base64`.")
    append: str | None = described("A file to add to.")
    fixture: str | None = described("A Jinja template in the fixtures folder.")
    rejected: bool = described("With `fixture`: the engine is expected to reject it.", False)
    template: str | None = described("A Jinja template, given in place.")
    text: str | None = described("The content, byte for byte.")
    base64: str | None = described("The content, when it is not text.")
    link: str | None = described("With `write`: make a symbolic link to this.")
    executable: bool = described("With `write`: set the executable bits.", False)
    edit: str | None = described("A file in which `old` becomes `new`.")
    old: str | None = described("Text that must be in the file.")
    new: str | None = described("Its replacement.")
    delete: str | None = described("A file or folder to delete.")
    mkdir: str | None = described("A folder to make.")
    mutate: str | None = described("A mutation to apply to `files`.")
    files: str | None = described("A glob.")
    size: int | None = described("Bytes, for a mutation that grows a file.")
    checkout: bool | None = described("Replace the project with a fresh clone of it.")

    use: str | None = described("A file of shared steps, from the target's folder.")
    with_: dict[str, Any] = described("Values for the templates of this step, or of the shared steps.", dict)
    repeat: int | None = described("Do the step this many times, with `index` from 1.")

    @property
    def actions(self) -> list[str]:
        return [action for action in ACTIONS if getattr(self, action) is not None]

    @property
    def action(self) -> str:
        return self.actions[0]

    @property
    def invocations(self) -> tuple[Invocation, ...]:
        """One for `run` or `exec`, several for `parallel`, and none for any other step."""
        argvs = self.parallel or [argv for argv in (self.run, self.exec) if argv is not None]
        inputs = self.stdin if isinstance(self.stdin, tuple) else [self.stdin] * len(argvs)
        folder = posixpath.normpath(self.cwd or ".")
        pauses = [
            AtPoint("pause", point) if self.pauses else None for point in (*self.pauses, *[""] * len(argvs))
        ]
        return tuple(
            Invocation(argv, self.env, stdin, None if folder == "." else folder, pause)
            for argv, stdin, pause in zip(argvs, inputs, pauses, strict=False)
        )

    def calling(self, call: Invocation) -> "Step":
        """This step with another call in place of its own."""
        return attrs.evolve(
            self, run=call.argv, parallel=None, pauses=(), env=dict(call.env), stdin=call.stdin, cwd=call.cwd
        )

    def racing(self, calls: Sequence[Invocation], pauses: Sequence[str] = ()) -> "Step":
        """This step with calls to start at once. They share the environment and the folder of the first."""
        argvs = tuple(call.argv for call in calls)
        step = attrs.evolve(self.calling(calls[0]), run=None, parallel=argvs, pauses=tuple(pauses))
        if len({call.stdin for call in calls}) == 1:
            return step
        return attrs.evolve(step, stdin=tuple(call.stdin or "" for call in calls))


@attrs.frozen
class ScenarioFile:
    format: Literal[1] = attrs.field(default=1, metadata={"doc": "The version of this file format."})
    description: str = described("What the scenario shows.", "")
    seed: str | None = described("A starting world from target.toml.")
    setup: bool = described("False leaves out the target's set-up steps.", True)
    releases: str | None = described("The releases that can run it.")
    out_of_order: bool = described("Allow `at` to skip loop steps.", False)
    literal: bool = described("Treat no string as a template.", False)
    vars: dict[str, Any] = described("Values for templates.", dict)
    shows: str | None = described("In a repro: the fingerprint of its finding.")
    oracle: str | None = described("In a repro: the oracle that reported it.")
    symptom: tuple[str, ...] | None = described("In a repro: what its finding is known by under another id.")
    inputs: tuple[str, ...] = described("In a repro: the kinds of input that led to its finding.", ())
    others: tuple[str, ...] = described("In a repro: the groups that were beside it at that step.", ())
    recurs: Literal["always", "sometimes", "never"] = described("In a repro: how its reruns went.", "always")
    steps: tuple[Step, ...] = described("What happens, in order.", ())
