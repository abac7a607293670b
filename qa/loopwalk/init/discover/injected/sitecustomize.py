"""Loaded by the tool's own Python. When Click or argparse makes the help, it saves what the parser accepts.

It runs on whatever release of Python and Click the tool has, and imports nothing of loopwalk.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
from typing import Any

_DEEPEST = 4
_CLICK_TYPES = {"integer": "number", "float": "number", "boolean": "boolean", "datetime": "time"}


def _click_parameter(parameter: Any) -> dict[str, Any]:
    kind, is_option = parameter.type, parameter.param_type_name == "option"
    is_switch = is_option and (parameter.is_flag or parameter.count)
    value_type = _CLICK_TYPES.get(str(getattr(kind, "name", "")).split(" ")[0], "")
    if hasattr(kind, "dir_okay"):
        value_type = "input" if kind.exists and kind.file_okay else "path"
    elif hasattr(kind, "mode"):
        value_type = "input" if "r" in kind.mode else "path"
    return {
        "name": parameter.name or parameter.opts[0],
        "flags": list(parameter.opts) if is_option else [],
        "required": bool(parameter.required or getattr(parameter, "prompt", None)),
        "arity": 0 if is_switch else max(parameter.nargs, 1),
        "many": parameter.nargs < 0,
        "choices": [str(getattr(choice, "name", choice)) for choice in getattr(kind, "choices", ())],
        "type": value_type,
        "about": getattr(parameter, "help", None) or "",
    }


def _click_command(command: Any, context: Any, depth: int = 0) -> dict[str, Any]:
    children: dict[int, dict[str, Any]] = {}
    for name in command.list_commands(context) if hasattr(command, "list_commands") else ():
        child = command.get_command(context, name)
        if child is None or getattr(child, "hidden", False) or depth >= _DEEPEST:
            continue
        inner = type(context)(child, parent=context, info_name=name)
        entry = children.setdefault(id(child), {"names": [], "kept": child})
        entry["names"].insert(0 if name == child.name else len(entry["names"]), name)
        entry.update(_click_command(child, inner, depth + 1))
    return {
        "help": command.help or command.short_help or "",
        "parameters": [_click_parameter(p) for p in command.params if not getattr(p, "hidden", False)],
        "children": [{key: entry[key] for key in entry if key != "kept"} for entry in children.values()],
        "alone": bool(getattr(command, "invoke_without_command", False)),
    }


def _argparse_parameter(action: Any) -> dict[str, Any]:
    value_type = "number" if action.type in (int, float) else ""
    if isinstance(action.type, argparse.FileType):
        value_type = "input" if "r" in vars(action.type)["_mode"] else "path"
    elif "Path" in getattr(action.type, "__name__", ""):
        value_type = "path"
    many = action.nargs in ("*", "+", "...")
    return {
        "name": action.dest,
        "flags": list(action.option_strings),
        "required": action.required if action.option_strings else action.nargs not in ("?", "*", "..."),
        "arity": action.nargs if isinstance(action.nargs, int) else 1,
        "many": many,
        "choices": [str(choice) for choice in list(action.choices or ())[:50]],
        "type": value_type,
        "about": action.help or "",
    }


def _argparse_command(parser: Any, summary: str = "", depth: int = 0) -> dict[str, Any]:
    parameters = []
    children: dict[int, dict[str, Any]] = {}
    for action in parser._actions:
        if not isinstance(action, argparse._SubParsersAction):
            if action.help != argparse.SUPPRESS:
                parameters.append(_argparse_parameter(action))
            continue
        summaries = {choice.dest: choice.help or "" for choice in action._choices_actions}
        for name, child in action.choices.items() if depth < _DEEPEST else ():
            if id(child) not in children:
                children[id(child)] = _argparse_command(child, summaries.get(name, ""), depth + 1)
            children[id(child)].setdefault("names", []).append(name)
    for group in parser._mutually_exclusive_groups:
        for parameter in parameters if group.required else ():
            parameter["required"] |= parameter["name"] == group._group_actions[0].dest and bool(depth)
    return {
        "help": "\n\n".join(filter(None, [summary, parser.description, parser.epilog])),
        "parameters": parameters,
        "children": list(children.values()),
        "alone": False,
    }


def _save_before(owner: Any, method: str, describe: Any) -> None:
    original = getattr(owner, method)

    def saving(self: Any, *arguments: Any) -> Any:
        # An object that cannot be read leaves no file, and the help text is read instead.
        with contextlib.suppress(Exception):
            text = json.dumps(describe(self, *arguments), default=str)
            with open(os.path.join(os.environ["TMPDIR"], "surface.json"), "w") as stream:
                stream.write(text)
        return original(self, *arguments)

    setattr(owner, method, saving)


_save_before(argparse.ArgumentParser, "format_help", _argparse_command)
with contextlib.suppress(ImportError):
    import click

    _save_before(click.Command, "get_help", _click_command)
