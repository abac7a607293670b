"""loopwalk: a QA harness for command-line tools that keep state.

The names in `__all__` are the public API. Each is imported on first use, so that the CLI starts quickly.
"""

TYPE_CHECKING = False  # as typing's, without the cost of importing it

if TYPE_CHECKING:
    from loopwalk.api import *  # noqa: F403


def __getattr__(name: str) -> object:
    if name == "__all__" or name[0].isupper() or name in _FUNCTIONS:
        from importlib import import_module

        return getattr(import_module("loopwalk.api"), name)
    raise AttributeError(f"module 'loopwalk' has no attribute {name!r}")


# Listed, because `from loopwalk import errors` asks here first and must not load the rest.
_FUNCTIONS = (
    "as_text",
    "describe",
    "differences",
    "expects",
    "general_path",
    "is_number",
    "leaves",
    "matches",
    "oracle",
    "passes",
    "same",
    "select",
    "show",
)
