"""loopwalk: a QA harness for command-line tools that keep state.

The names in `__all__` are the public API. Each is imported on first use, so that the CLI starts quickly.
"""

TYPE_CHECKING = False  # as typing's, without the cost of importing it

if TYPE_CHECKING:
    from loopwalk.api import *  # noqa: F403


def __getattr__(name: str) -> object:
    from importlib import import_module, util

    # `from loopwalk import errors` asks here first, and must not load the rest.
    public = name.isidentifier() and not name.startswith("_") and not util.find_spec(f"loopwalk.{name}")
    if (public or name == "__all__") and name in vars(api := import_module("loopwalk.api")):
        return getattr(api, name)
    raise AttributeError(f"module 'loopwalk' has no attribute {name!r}")
