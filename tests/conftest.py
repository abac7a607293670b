import gc
import signal

# A background job ignores Ctrl-C, and the children that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    """The lane follows the tests that walk the same scenarios, so that it finds their results cached."""
    first = ("tests/gsd/", "loopwalk.toml::full-loop", "loopwalk.toml", "")
    items.sort(key=lambda item: next(rank for rank, name in enumerate(first) if item.nodeid.startswith(name)))


def pytest_collection_finish():
    """Hypothesis and nested pytest sessions collect garbage often. Spare them the modules and the items."""
    gc.freeze()
    gc.set_threshold(20_000)
