"""How much a target checks, what weakens it, and what would turn on most."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from loopwalk.documents.convert import spell
from loopwalk.judge.oracle import Oracle
from loopwalk.model.commands import Command
from loopwalk.model.guesses import Keys, cover, guesses_in
from loopwalk.model.target import TargetSpec
from loopwalk.properties.registry import Plugins
from loopwalk.target.grammar import slots_of
from loopwalk.text import counted, one_line, some

_MOST_ADVICE = 2
_LONGEST_LINE = 600


class Standing(NamedTuple):
    """Of an oracle under a target. `partly` waits for a declaration, and `weakened` is held back by one."""

    state: Literal["on", "off", "partly", "weakened"]
    why: str = ""


def standing(oracle: Oracle, spec: TargetSpec) -> Standing:
    regrade = spec.oracles.get(oracle.id)
    if regrade and regrade.severity == "off":
        return Standing("off", f"remove [oracles.{oracle.id}], which says: {regrade.reason}")
    if not oracle.ask("is_on", spec):
        return Standing("off", oracle.needs or oracle.summary)
    if not oracle.ask("is_complete", spec):
        return Standing("partly", oracle.needs or oracle.summary)
    limit = oracle.limit_in(spec)
    return Standing("weakened" if limit else "on", limit)


def describe(spec: TargetSpec, plugins: Plugins, only_advice: str = "") -> list[str]:
    """Lines that are safe to print: three headings, each with its indented items."""
    candidates = [(1, only_advice)] if only_advice else _advice(spec)
    advice = sorted((found for found in candidates if found[0]), key=lambda found: -found[0])
    parts = {
        "What is checked": list(_checked(spec, plugins)),
        "What was weakened, and why": list(_weakened(spec, plugins)) or ["Nothing."],
        "What would turn on most": [text for _, text in advice[:_MOST_ADVICE]]
        or ["No command is known to be missing. Give init one that it has not seen, or --discover."],
    }
    return [
        line
        for heading, items in parts.items()
        for line in (heading, *(f"  {one_line(item, _LONGEST_LINE)}" for item in items))
    ]


def _named(spec: TargetSpec, is_wanted: Callable[[Command], object]) -> list[str]:
    return [name for name, command in spec.commands.items() if is_wanted(command)]


def _writes(spec: TargetSpec) -> list[str]:
    return _named(spec, lambda command: command.effect == "write")


def _unread(spec: TargetSpec) -> list[str]:
    """Those that only scenarios call are left out, and so is one whose call another command has too."""
    checked = {command.run for command in spec.commands.values() if command.reads_back or command.ensures}
    return _named(
        spec,
        lambda command: (
            command.effect == "write"
            and command.generate
            and not (command.reads_back or command.ensures)
            and not (command.options and command.run in checked)
        ),
    )


def _confirmed(spec: TargetSpec) -> list[str]:
    """The writes with a claim that is no guess."""
    guesses = guesses_in(spec)
    return [name for name in _writes(spec) if not cover(guesses, _claims(spec, name))]


def _claims(spec: TargetSpec, name: str) -> Iterator[Keys]:
    for key in ("reads_back", "ensures"):
        for index in range(len(getattr(spec.commands[name], key))):
            yield "commands", name, key, str(index)


def _edited_kinds(spec: TargetSpec) -> list[str]:
    return [name for name, kind in spec.files.items() if not (kind.private or kind.derived)]


def _quoted(names: list[str], limit: int | None = 6) -> str:
    return some([f"`{name}`" for name in names], limit)


def _checked(spec: TargetSpec, plugins: Plugins) -> Iterator[str]:
    writes, reads = _writes(spec), _named(spec, lambda command: command.effect in ("read", "tidy"))
    on = sum(standing(oracle, spec).state == "on" for oracle in plugins.oracles.values())
    yield (
        f"{counted(len(spec.commands), 'command')}, with {counted(len(writes), 'write')} and"
        f" {counted(len(reads), 'read')}. {on} of {len(plugins.oracles)} oracles are fully on."
    )
    repeated = _named(spec, lambda command: command.effect == "write" and command.repeatable != "no")
    relations = sum(len(table.of(spec)) for table in spec.tables)
    counts = (
        (len(_confirmed(spec)), "write", "", "confirmed by reading back"),
        (len(repeated), "write", "", "repeated to see that nothing more happens"),
        (len(_edited_kinds(spec)), "kind of file", "kinds of file", "edited as a user would"),
        (relations, "further rule", "", "checked on answers"),
    )
    for count, noun, plural, what in counts:
        if count:
            yield f"{counted(count, noun, plural)} {'is' if count == 1 else 'are'} {what}."


def _weakened(spec: TargetSpec, plugins: Plugins) -> Iterator[str]:
    """Those with the same effect and reason share a line."""
    alike: dict[tuple[str, str], list[str]] = {}
    for effect, name, why in _weaknesses(spec, plugins):
        alike.setdefault((effect, why.strip().rstrip(".")), []).append(name)
    for (effect, why), names in alike.items():
        yield effect.replace("{}", _quoted(names)) + (f": {why}." if why else ".")


def _weaknesses(spec: TargetSpec, plugins: Plugins) -> Iterator[tuple[str, str, str]]:
    """Each as a sentence with a gap, the name for the gap, and the reason if the target gives one."""
    for name in _unread(spec):
        yield "Nothing reads back what is written by {}", name, ""
    for name, command in spec.commands.items():
        if command.partial:
            yield "Files may change on a refusal by {}", name, command.partial
        if command.effect == "tidy":
            yield "Files may change on a read by {}", name, command.reason
        if command.effect == "unknown":
            yield "It is not known whether files should change on {}", name, command.reason
        if not command.generate:
            yield "Only scenarios call {}", name, command.reason
    for name, kind in spec.types.items():
        if kind.never:
            yield f"No {', '.join(kind.never)} value is tried for {{}}", name, kind.reason
    for name, files in spec.files.items():
        if files.volatile:
            yield "Equal calls may write different bytes to {}", name, files.reason
    for mask in (mask for mask in spec.masks.values() if mask.hides_all):
        for name in mask.commands or spec.commands:
            yield "A mask hides the whole answer of {}", name, mask.reason
    for name, regrade in spec.oracles.items():
        was_violation = name in plugins.oracles and plugins.oracles[name].severity == "violation"
        if regrade.severity == "off":
            yield "Nothing is checked by {}", name, regrade.reason
        elif regrade.severity == "smell" and was_violation:
            cause = f" for {regrade.cause!r}" if regrade.cause else ""
            yield f"Only smells come from {{}}{cause}", name, regrade.reason
    for guess in guesses_in(spec):
        yield "Only smells come from the guess at {}", spell(guess.place), guess.why


def _advice(spec: TargetSpec) -> Iterator[tuple[int, str]]:
    """Each with a rough count of the checks that it would turn on."""
    writes, confirmed = _writes(spec), _confirmed(spec)
    # No further read helps with a write that is given nothing.
    unread = [name for name in _unread(spec) if slots_of(spec, name)]
    reads = _named(spec, lambda command: command.effect in ("read", "tidy"))
    guessed = [
        name
        for name in _named(spec, lambda command: command.reads_back or command.ensures)
        if name not in confirmed and name in writes
    ]
    unknown = _named(spec, lambda command: command.effect == "unknown")
    is_structured = any((spec.commands[name].output or spec.output) in ("json", "jsonl") for name in reads)
    yield 10 * (not writes), "Give init a command that changes something, and then one that shows the change."
    yield 3 * len(unread), f"Give init a command that shows what is written by {_quoted(unread)}."
    yield (
        2 * len(guessed),
        f"Give init a read that prints in full what is written by {_quoted(guessed)}, to confirm the guess.",
    )
    yield (
        2 * len(unknown),
        f"Give init a call of {_quoted(unknown)} that succeeds and has something to act on.",
    )
    yield 2 * bool(reads and not is_structured), "Give init a read that answers in JSON, if the tool has one."
    has_relation = any(table.affected and table.of(spec) for table in spec.tables)
    yield (
        bool(writes and reads and not has_relation),
        "Give init a count or a summary, to compare with a listing.",
    )
