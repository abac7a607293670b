"""target.toml as a record. Only `command` is needed; each further declaration turns on more oracles."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Literal

import attrs

from loopwalk.documents.convert import described
from loopwalk.model.commands import Aliases, Command, Errors, Exits, Flag, Output, Region, SlotType
from loopwalk.model.selectors import regex
from loopwalk.model.sources import Guessable, Scoped, Source
from loopwalk.model.step import Step


@attrs.frozen
class LoopStep:
    step: str
    points: tuple[str, ...]


@attrs.frozen
class Runtime:
    program: str
    conda: str  # the conda-forge package that has it
    versions: str = attrs.field(metadata={"syntax": "releases"})  # the range that the engine needs
    install: str | None = described("The version to install when PATH has none in range.")


@attrs.frozen
class Fact(Scoped):
    """Something read from the engine once, before any walk."""

    run: tuple[str, ...] | None = described("Arguments for the engine.")
    exec: tuple[str, ...] | None = described("Or another program.")
    file: str | None = described("Or a file.")
    select: str = described("A selector.", "$", syntax="selector")


@attrs.frozen
class EngineSource:
    npm: str | None = described("An npm package.")
    pypi: str | None = described("A PyPI package, with any extras, as in `name[cli]`.")
    conda: str | None = described("A conda-forge package.")
    release: str | None = described("The version, range or tag to install when none is asked for.")
    with_: tuple[str, ...] = described("More requirements from that registry, to install beside it.", ())
    dependencies: bool = described("False installs the package alone.", True)
    install_scripts: bool | None = described(
        "True lets packages run their own code while they are installed. False says that none needs to."
    )
    runtime: Runtime | None = described("An interpreter that it needs.")
    needs: tuple[str, ...] = described("Other programs that must be on PATH.", ())
    version: Fact | None = described(
        "How to learn the release of an engine that was not installed by version."
    )
    files: tuple[str, ...] = described(
        "All the engine's files and folders, so that its results can be cached.", ()
    )
    repository: str | None = described("Its git checkout, from the target's folder, for `@git:REF`.")
    build: str | None = described("A shell command that builds it in a fresh checkout.")
    built: str | None = described("What that leaves there: the program, or its folder as for --engine.")

    @property
    def package(self) -> str | None:
        """None for an engine that no registry has."""
        return self.npm or self.pypi or self.conda


@attrs.frozen
class State(Guessable):
    roots: tuple[str, ...] = described(
        "Globs for state outside the project, such as `~/.tool/`.", (), syntax="glob"
    )
    ignore: tuple[str, ...] = described(
        "Globs whose changes mean nothing, such as `.git/`.", (), syntax="glob"
    )
    markers: tuple[str, ...] = described("Names that the engine looks for in parent folders.", ())
    committed: bool = described("Users commit the state, so a fresh clone must work.", False)
    relocatable: bool = described(
        "False if the state depends on the project's path in a hidden way, as through a hash of it.", True
    )
    words: tuple[str, ...] = described("Words that mean something to the engine, for canaries.", ())


@attrs.frozen
class Upgrade(Scoped):
    migrate: tuple[str, ...] = described("Arguments that bring an older release's state up to date.", ())
    reads_old: bool = described("It promises to read older state, so a refusal is a violation.", False)


@attrs.frozen
class FileKind(Scoped):
    glob: str | tuple[str, ...] = described("Which files.", (), syntax="glob")
    like: str | None = described("A kind that the same code reads, so that findings on both form one group.")
    keeps: tuple[str, ...] = described("Mutations, or families, that the engine promises to see through.", ())
    skip: tuple[str, ...] = described("Mutations, or families, that are not to be tried.", ())
    guards: tuple[Source, ...] = described(
        "File sources; mutations are tried only while all of them are true.", ()
    )
    id_pattern: str | None = described(
        "A regex for a line that declares an entity; group 1 is its id.", syntax="regex"
    )
    bookkeeping: Region | None = described("Parts that any write may redo.")
    volatile: bool = described("Its bytes vary between equal calls, as an archive's do.", False)
    derived: bool = described("The whole file is bookkeeping.", False)
    format: Literal["markdown", "json", "yaml", "toml", "text"] | None = described(
        "How to parse it. By default, its suffix tells."
    )
    private: bool = described("It is the engine's own store, which no user edits.", False)


@attrs.frozen
class Mask(Scoped):
    select: str | None = described("A JSONPath for values that may vary.", syntax="jsonpath")
    pattern: str | None = described(
        "A regex for text that may vary, in answers, files and file names.", syntax="regex"
    )
    commands: tuple[str, ...] = described(
        "Only in the answers of these. By default, everywhere.", (), syntax="command"
    )
    rename: bool = described("With `pattern`: the matches are ids, to be renamed consistently.", False)
    unordered: bool = described("With `select`: the list's order may vary.", False)
    twins_only: bool = described("It varies only when files are mutated.", False)

    @property
    def hides_all(self) -> bool:
        """It leaves nothing of an answer to compare."""
        if self.pattern is not None:
            return not regex(self.pattern).sub("", "Any text, 12.\nMore").strip()
        return self.select in ("$", "$.*", "$[*]", "$..*") and not self.unordered


@attrs.frozen
class Recipe(Scoped):
    """Steps for a starting world, or for a move of the stub agent."""

    steps: tuple[Step, ...] = described("As in a scenario.", ())
    slots: dict[str, str] = described("Template names, each with the type that explore draws it from.", dict)
    vary: dict[str, tuple[Any, ...]] = described(
        "Template names with choices. The first is the usual one.", dict
    )

    @property
    def usual(self) -> dict[str, Any]:
        return {name: choices[0] for name, choices in self.vary.items() if choices}


@attrs.frozen
class RegexMutation(Scoped):
    from_: str = described("A regex, in multi-line mode.", "", syntax="regex")
    to: str = described("Its replacement.", "")
    keeps: bool = described("The engine's grammar says that both mean the same.", True)


@attrs.frozen
class Regrade(Scoped):
    severity: Literal["violation", "smell", "off"] = described("The oracle's severity here.", "smell")
    cause: str | None = described("Only for findings with this first in their cause. By default, all.")


@attrs.frozen
class TargetSpec(Guessable):
    tables: ClassVar[tuple[Any, ...]] = ()  # each `Table` that a property adds is a field of a subclass

    format: Literal[1] = described("The version of this file format.", 1)
    name: str | None = described("Part of every fingerprint. By default, the folder's name.")
    description: str = described("One line.", "")
    suite_version: str | None = described("Stamped on runs when the suite is not in a git checkout.")
    include: tuple[str, ...] = described("Globs for more files of declarations.", ())
    plugins: tuple[str, ...] = described("Python files with properties, oracles or mutations.", ())
    command: tuple[str, ...] = described("What starts the engine, with no shell.", ())
    engine: EngineSource = described("Where the engine comes from. By default, PATH.", EngineSource)
    env: dict[str, str] = described("Variables to set.", dict)
    pass_env: tuple[str, ...] = described("Variables to take from the caller.", ())
    real_time: dict[str, str] = described("Variables that release a pinned clock, for after a kill.", dict)
    timeout: float = described("Seconds for one call.", 60.0)
    fixtures: str | None = described("The folder of fixtures.")
    provenance: bool = described("Every fixture must state where its shape comes from.", False)
    setup: tuple[Step, ...] = described("Steps before every scenario.", ())
    seeds: dict[str, Recipe] = described("Starting worlds.", dict)
    moves: dict[str, Recipe] = described("What the stub agent can do during explore.", dict)
    facts: dict[str, Fact] = described("What to read from the engine.", dict)
    loop: str | tuple[LoopStep, ...] = described(
        "The loop's steps and points, or the fact that lists them.", ()
    )
    output: Output = described("The format of declared commands, unless they say otherwise.", "auto")
    pointer: str | None = described("A prefix by which stdout names a file that holds the answer.")
    exits: Exits = described("What exit codes mean.", Exits)
    errors: Errors = described("What failures look like.", Errors)
    aliases: Aliases = described("Other spellings of commands.", Aliases)
    flags: dict[str, Flag] = described("Arguments that any command accepts.", dict)
    commands: dict[str, Command] = described("The commands, by name.", dict)
    types: dict[str, SlotType] = described("The types of their slots.", dict)
    state: State = described("Where state lives.", State)
    upgrade: Upgrade = described("How it takes over the state of an older release.", Upgrade)
    files: dict[str, FileKind] = described("Kinds of file, by name. The first match counts.", dict)
    masks: dict[str, Mask] = described("What may vary between equal calls.", dict)
    outside_paths: tuple[str, ...] = described(
        "JSONPaths whose values may lie outside the workspace.", (), syntax="jsonpath"
    )
    mutations: dict[str, RegexMutation] = described("Mutations from the engine's own grammar.", dict)
    oracles: dict[str, Regrade] = described("Changes of severity, each with a reason.", dict)
    overrides: tuple[dict[str, Any], ...] = described("Tables with `releases`, laid over all of this.", ())
    contain: bool | None = described("Let a call write only in its workspace and reach no network.")
    writable: tuple[str, ...] = described("Other absolute paths that a contained call may write to.", ())
    network: bool = described("A contained call may use the network.", False)
    may_block: tuple[str, ...] = described(
        'Absolute globs, or "network": attempts whose failure does the engine no harm.', (), syntax="glob"
    )

    def command_of(self, name: str) -> Command:
        """An undeclared command promises nothing."""
        return self.commands.get(name, _UNDECLARED)

    def regrade_of(self, oracle: str, cause: tuple[str, ...] = ()) -> Regrade | None:
        """With no cause, only one that is for the whole oracle."""
        regrade = self.oracles.get(oracle)
        return regrade if regrade and regrade.cause in (None, *cause[:1]) else None

    def type_of(self, command: str, slot: str) -> SlotType:
        return self.types.get(self.type_name(command, slot), _PLAIN_TEXT)

    def type_name(self, command: str, slot: str) -> str:
        return self.command_of(command).slots.get(slot, slot)

    def claims_apply(self, command: str, args: Mapping[str, str]) -> bool:
        """One value that is read as something else may change the meaning of all the others."""
        return all(self.type_of(command, slot).is_literal(value) for slot, value in args.items())

    def canonical_filters(self, command: str, slots: Iterable[str]) -> str:
        return " | ".join(filter(None, (self.type_of(command, slot).canonical for slot in slots)))


_UNDECLARED = Command()
_PLAIN_TEXT = SlotType()
