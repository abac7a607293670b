"""The surface of a Click or argparse tool, as `injected/sitecustomize.py` read it from the parser."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs

from loopwalk.init.discover.help_text import first_sentence
from loopwalk.init.discover.surface import Form, Parameter, Subcommand, identifier, long_first
from loopwalk.state.world import World

INJECTION = {"PYTHONPATH": str(Path(__file__).parent / "injected")}


def saved_in(world: World) -> list[Subcommand]:
    """Empty if the call that led to this world used neither library."""
    text = world.text("$TMPDIR/surface.json")
    return list(_subcommands(json.loads(text), (), (), ())) if text else []


def _subcommands(
    node: dict[str, Any], words: tuple[str, ...], above: Form, leading: tuple[Parameter, ...]
) -> Iterator[Subcommand]:
    parameters = [_parameter(entry) for entry in node["parameters"]]
    options = tuple(parameter for parameter in parameters if parameter.flags and not parameter.required)
    needed = [parameter for parameter in parameters if parameter.flags and parameter.required]
    form = (*above, *words[-1:], *needed, *(parameter for parameter in parameters if not parameter.flags))
    if not node["children"] or node["alone"]:
        aliases = tuple(node.get("names", ())[1:])
        every = (*options, *(attrs.evolve(option, required=False) for option in needed), *leading)
        yield Subcommand(words, (form,), every, first_sentence(node["help"]), aliases, node["help"])
    if not words:
        leading = tuple(attrs.evolve(p, leading=True, required=False) for p in parameters if p.flags)
    for child in node["children"]:
        yield from _subcommands(child, (*words, child["names"][0]), form, leading)


def _parameter(entry: dict[str, Any]) -> Parameter:
    own: dict[str, Any] = {"name": identifier(entry["name"]), "flags": long_first(entry["flags"])}
    own["choices"] = tuple(entry["choices"])
    return Parameter(**(entry | own))
