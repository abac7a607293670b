"""Jinja templates in steps and fixtures: sandboxed, and strict about undefined names."""

import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import attrs

from loopwalk.documents.read import read_text

if TYPE_CHECKING:
    from jinja2 import Environment, Template

_PROVENANCE = re.compile(r"\s*\{#\s*provenance:\s*(template|grammar)\s+(\S.*?)\s*#\}[ \t]*\n?", re.DOTALL)
_WHOLE_EXPRESSION = re.compile(r"\{\{-?((?:(?!\}\}).)*?)-?\}\}", re.DOTALL)


class TemplateError(ValueError):
    pass


@attrs.frozen
class Fixture:
    template: str
    provenance: Literal["template", "grammar"] | None


def read_fixture(path: Path) -> Fixture:
    """Its lines end in LF however it was saved. The `crlf` mutation tries the other ending."""
    text = re.sub("\r\n?", "\n", read_text(path))
    if not (header := _PROVENANCE.match(text)):
        return Fixture(text, None)
    return Fixture(text[header.end() :], "template" if header[1] == "template" else "grammar")


def is_template(text: str) -> bool:
    return "{{" in text or "{%" in text


def render(text: str, names: Mapping[str, Any]) -> str:
    if not is_template(text):
        return text
    try:
        return _compiled(text).render(names)
    except Exception as error:  # a user's template can raise anything
        raise TemplateError(str(error)) from None


def evaluate(expression: str, names: Mapping[str, Any]) -> Any:
    try:
        return _plain(_expression(expression)(names))
    except Exception as error:
        raise TemplateError(str(error)) from None


def _plain(value: Any) -> Any:
    """JSON data. Filters such as `map` give generators, and an undefined name raises when it is read."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {str(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, Iterable):
        return [_plain(inner) for inner in value]
    raise TemplateError(f"it gives a {type(value).__name__}; to read a key of that name, write ['name']")


def resolve(value: Any, names: Mapping[str, Any]) -> Any:
    """Fill in every string. One that is a single expression keeps that expression's type."""
    if isinstance(value, str):
        whole = _WHOLE_EXPRESSION.fullmatch(value)
        return evaluate(whole[1], names) if whole else render(value, names)
    if isinstance(value, dict):
        return {render(key, names): resolve(inner, names) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [resolve(inner, names) for inner in value]
    return value


@lru_cache(maxsize=4096)
def needed_names(text: str) -> frozenset[str]:
    """The names that a template cannot do without. Raises TemplateError if it does not parse."""
    if not is_template(text):
        return frozenset()
    from jinja2 import TemplateSyntaxError, meta, nodes

    try:
        tree = _environment().parse(_keeping_returns(text))
        uses: list[Any] = [*tree.find_all(nodes.Filter), *tree.find_all(nodes.Test)]
        names = meta.find_undeclared_variables(tree)
    except TemplateSyntaxError as error:
        raise TemplateError(f"not a valid template (line {error.lineno}): {error.message}") from None
    except RecursionError:
        raise TemplateError("not a valid template: it is nested too deeply") from None
    guards = [use.node for use in uses if use.name in ("default", "defined", "undefined")]
    return frozenset(names - {node.name for node in guards if isinstance(node, nodes.Name)})


@lru_cache(maxsize=1024)
def _compiled(text: str) -> "Template":
    return _environment().from_string(_keeping_returns(text))


def _keeping_returns(text: str) -> str:
    """Jinja would turn every line ending into LF."""
    return text.replace("\r", r'{{ "\r" }}')


@lru_cache(maxsize=1024)
def _expression(text: str) -> Any:
    return _environment().compile_expression(text, undefined_to_none=False)


@cache
def _environment() -> "Environment":
    from jinja2 import StrictUndefined
    from jinja2.sandbox import SandboxedEnvironment

    class Templates(SandboxedEnvironment):
        def make_globals(self, d: Any) -> dict[str, Any]:
            """Each evaluation copies them, which takes far longer from Jinja's ChainMap."""
            return {**self.globals, **(d or {})}

    return Templates(
        undefined=StrictUndefined, keep_trailing_newline=True, trim_blocks=True, lstrip_blocks=True
    )
