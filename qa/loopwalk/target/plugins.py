"""Loading plugins: packages by entry point, and a target's own files.

They are loaded before the target is checked, because a property may add a table to target.toml.
"""

import inspect
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import attrs

from loopwalk.documents.read import read_text
from loopwalk.errors import InputError
from loopwalk.model.tables import Table, spec_class
from loopwalk.model.target import TargetSpec

ENTRY_POINTS = "loopwalk.plugins"


class Plugin(NamedTuple):
    source: str  # for messages
    members: tuple[object, ...]  # all that it has at its top level

    @classmethod
    def of(cls, source: str, loaded: object) -> "Plugin":
        return cls(source, tuple(vars(loaded).values()) if isinstance(loaded, ModuleType) else (loaded,))


@cache
def installed_plugins() -> tuple[Plugin, ...]:
    found = []
    for entry in sorted(entry_points(group=ENTRY_POINTS), key=lambda entry: entry.value):
        source = f"the plugin {entry.name!r} ({entry.value})"
        try:
            found.append(Plugin.of(source, entry.load()))
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"{source} cannot be loaded: {error!r}. Mend or uninstall it.") from None
    return tuple(found)


def plugin_in(path: Path) -> Plugin:
    module = ModuleType(f"loopwalk_plugin_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    source = read_text(path)
    try:
        exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        frames = inspect.getinnerframes(error.__traceback__) if error.__traceback__ else []
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", 1)
        raise InputError(
            f"{path}:{line}: this plugin cannot be loaded: {type(error).__name__}: {error}"
        ) from None
    return Plugin.of(str(path), module)


def spec_class_with(plugins: Iterable[Plugin] = ()) -> type[TargetSpec]:
    """With the tables of the installed plugins and of these. A later table replaces one of its name."""
    tables: dict[str, Table[Any]] = {}
    for source, members in (*installed_plugins(), *plugins):
        for member in members:
            if isinstance(table := getattr(member, "declares", None), Table):
                if not str(table.name).isidentifier() or hasattr(TargetSpec, table.name):
                    raise InputError(
                        f"{source}: a table cannot be called {table.name!r}; choose another name"
                    )
                if not attrs.has(table.record):
                    raise InputError(
                        f"{source}: the record of the table {table.name!r} must be an attrs class"
                    )
                tables[table.name] = table
    return spec_class(tuple(tables.values()))
