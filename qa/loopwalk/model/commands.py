"""What a target says about its commands, their arguments and their results."""

import re
from typing import Any, Literal

import attrs

from loopwalk.documents.convert import described
from loopwalk.model.selectors import regex
from loopwalk.model.sources import Claim, Guessable, Scoped, Source

Output = Literal["auto", "json", "jsonl", "scalar", "lines", "nul", "text", "none"]
Effect = Literal["read", "write", "tidy", "dry-run", "unknown"]
SlotKind = Literal[
    "text", "name", "id", "number", "choice", "path", "json",
    "date", "time", "duration", "version", "key-value", "expression",
]  # fmt: skip

_LONG_OPTION = re.compile(r"--[a-z][\w-]*")


@attrs.frozen
class Exits(Guessable):
    success: tuple[int, ...] | None = described("By default, 0.")
    negative: tuple[int, ...] | None = described('A legitimate "no".', syntax="selector")
    error: tuple[int, ...] | None = described("Refusals. By default, any other code.")
    usage: tuple[int, ...] | None = described("Usage errors, which need no envelope.")
    busy: tuple[int, ...] | None = described("Refusals because of a lock.")
    soft_error: tuple[int, ...] | None = described("Codes that come with a soft error.")

    def overlaid(self, other: "Exits | None") -> "Exits":
        fields = attrs.asdict(other, recurse=False) if other else {}
        given: dict[str, Any] = {name: codes for name, codes in fields.items() if isinstance(codes, tuple)}
        return attrs.evolve(self, **given) if given else self


@attrs.frozen
class Envelope(Scoped):
    stream: Literal["stdout", "stderr"] = described(
        "Where it is: the whole stream, or its last line.", "stderr"
    )
    select: str = described("A selector for the envelope within that JSON.", "$", syntax="selector")
    required: tuple[str, ...] = described("Keys that it must have.", ())
    always: bool = described("Promised for every command, not only for those that answer in JSON.", False)
    exempt: tuple[str, ...] = described("Regexes for messages that may be plain.", (), syntax="regex")


@attrs.frozen
class Errors(Guessable):
    envelope: Envelope | None = described("The shape of a structured error.")
    soft: tuple[str, ...] = described(
        "Selectors that, when true, mark a failure despite a success code.", (), syntax="selector"
    )
    warnings: tuple[str, ...] = described(
        "Selectors that, when true, mark a warning inside an answer.", (), syntax="selector"
    )
    crash: tuple[str, ...] = described("More regexes for runtime errors.", (), syntax="regex")
    not_crash: tuple[str, ...] = described(
        "Regexes for messages that only look like one.", (), syntax="regex"
    )


@attrs.frozen
class Region(Guessable):
    files: tuple[str, ...] = described("Globs.", (), syntax="glob")
    sections: tuple[str, ...] = described(
        'Regexes for Markdown headings, or "front matter".', (), syntax="regex"
    )
    lines: tuple[str, ...] = described("Regexes for lines.", (), syntax="regex")


@attrs.frozen
class Command(Scoped):
    run: str | None = described("Its arguments, with slots such as {text}. By default, its name.")
    stdin: str | None = described('What it reads from standard input, with slots, such as "{text}\\n".')
    cwd: str | None = described("The folder that loopwalk's own calls of it run in, from the project.")
    options: tuple[str, ...] = described('Optional arguments, such as "--name {name}".', ())
    open: bool = described("Further arguments change nothing that is declared here.", False)
    slots: dict[str, str] = described("The type of each slot whose name is not a type's.", dict)
    effect: Effect = described("`tidy` is a read that may rewrite state.", "unknown")
    output: Output | None = described("By default, the target's.")
    fields: dict[str, str] = described("Selectors that turn prose into an object.", dict, syntax="selector")
    exits: Exits | None = described("Overrides the target's.")
    negative: tuple[str, ...] = described(
        'Selectors that, when true, mark a legitimate "no".', (), syntax="selector"
    )
    changed: str | bool = described(
        "A selector that is true when it claims a change; true for always.", False, syntax="selector"
    )
    partial: str | None = described("Why a refusal may still change files.")
    repeatable: Literal["no", "at-once", "always"] = described("When a second call must do nothing.", "no")
    undone_by: tuple[str, ...] = described(
        "Commands after which a repeat may have work to do again.", (), syntax="command"
    )
    mints: str | None = described("A selector for the new id that it announces.", syntax="selector")
    owns: Region | None = described("What it may alter or remove. Every other line must survive.")
    reads_back: tuple[Claim, ...] = described("Where its arguments must turn up.", ())
    ensures: tuple[Claim, ...] = described("What else is true once it has succeeded.", ())
    affects: tuple[str, ...] | None = described(
        "The quantities and counters to read after it. By default, all."
    )
    generate: bool = described("False keeps --perturb and explore from calling it.", True)


@attrs.frozen
class Flag(Scoped):
    """An argument that any command accepts."""

    carry: bool = described("It picks the state, so probes get it too and counters are kept apart.", False)
    output: Output | None = described("It changes the answer's format, so selectors no longer apply.")
    effect: Effect | None = described("It changes the effect, as --dry-run does.")
    exits: Exits | None = described("It changes the exit codes.")


@attrs.frozen
class Aliases(Guessable):
    prefix: tuple[str, ...] = described("Leading words that change nothing.", ())
    separator: str | None = described("A character that may join the words of a command.")


@attrs.frozen
class Rewrite(Guessable):
    from_: str = attrs.field(metadata={"syntax": "regex"})
    to: str


@attrs.frozen
class SlotType(Scoped):
    kind: SlotKind = described("Decides which edge-case values are tried.", "text")
    examples: tuple[str, ...] = described("Ordinary values.", ())
    ids: Source | None = described("Where the ids that exist are listed.")
    files: str | None = described("A glob for the paths that exist.", syntax="glob")
    absent: str | None = described("A well-formed value that does not exist.")
    canonical: str = described("Filters that make two spellings of one id equal.", "", syntax="filters")
    spellings: tuple[Rewrite, ...] = described("Regex rewrites that must mean the same.", ())
    never: tuple[str, ...] = described("Classes of edge-case value not to try.", ())
    pattern: str | None = described("A regex that a value of this type matches whole.", syntax="regex")

    def fits(self, value: str) -> bool:
        return self.pattern is None or value in self.examples or bool(regex(self.pattern).fullmatch(value))

    def is_literal(self, value: str) -> bool:
        """The engine must take it as it is. It may rightly read any other value as something else."""
        is_syntax = self.kind == "expression" or _LONG_OPTION.fullmatch(value)
        return value in self.examples if is_syntax else self.fits(value)
