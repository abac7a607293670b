"""The options that discovery found to work, declared on a twin of their command that promises less."""

import shlex
from collections.abc import Sequence

from loopwalk.documents.slots import literal
from loopwalk.init.command_patterns import CommandPattern
from loopwalk.init.discover import Discovery, Option
from loopwalk.init.names import identifier, unused
from loopwalk.init.study import Study
from loopwalk.model.value_forms import kind_of_value


def declare_options(study: Study, commands: Sequence[CommandPattern], discovery: Discovery) -> None:
    """An option may change what a command prints or stores, so none of its claims would be safe."""
    draft = study.draft
    for command in commands:
        made = {call.step.invocations for call in command.calls}
        found = [
            one for one in discovery.found if one.call.step.invocations in made or one.call in command.calls
        ]
        options = {
            option.words[0]: option
            for one in found
            for option in one.options
            if option.words[0] not in command.literals
        }
        if command.effect != "write":
            options = {flag: option for flag, option in options.items() if not study.effects(option.call)}
        if not options or draft.get(command.table, "generate") is False:
            continue
        table, slots = (
            ("commands", f"{command.name} with options"),
            dict(draft.get(command.table, "slots", {})),
        )
        taken = [slot.name for slot in command.slots]
        draft.seen(table, "run", command.template)
        for key in ("stdin", "cwd", "exits", "partial"):
            if (value := draft.get(command.table, key)) is not None:
                draft.seen(table, key, value)
        draft.seen(table, "options", [_template(study, option, taken, slots) for option in options.values()])
        if slots:
            draft.seen(table, "slots", slots)
        if command.effect == "read" and any(study.touched(option.call) for option in options.values()):
            draft.seen(table, "effect", "tidy")
        else:
            draft.tables[table]["effect"] = draft.tables[command.table]["effect"]
        draft.seen(table, "output", "text")


def _template(study: Study, option: Option, taken: list[str], slots: dict[str, str]) -> str:
    flag, *values = option.words
    words = [shlex.quote(literal(flag))]
    for value in values:
        taken.append(name := unused(identifier(option.name) or "option", taken))
        kind = "choice" if option.choices else kind_of_value(value) or "name"
        examples = list(option.choices or [value])
        slots[name] = _type_name(study, f"{identifier(option.name) or 'an'}_option", kind, examples)
        words.append(f"{{{name}}}")
    return " ".join(words)


def _type_name(study: Study, name: str, kind: str, examples: list[str]) -> str:
    """Options of one name and kind share a type."""
    draft = study.draft
    if draft.get(("types", name), "kind", kind) != kind:
        name = f"{name}_{kind}"
    table = ("types", name)
    draft.seen(table, "kind", kind)
    draft.seen(table, "examples", list(dict.fromkeys([*draft.get(table, "examples", ()), *examples])))
    return name
