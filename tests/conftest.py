import gc
import signal

# A background job ignores Ctrl-C, and the children that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    """The lane follows the tests that walk the same scenarios, so that it finds their results cached."""
    items.sort(key=lambda item: not item.nodeid.startswith(("tests/gsd/", "loopwalk.toml")))


def pytest_collection_finish():
    """Hypothesis and nested pytest sessions collect garbage often. Spare them the modules and the items."""
    gc.freeze()
