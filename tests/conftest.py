import gc


def pytest_collection_finish():
    """Hypothesis and nested pytest sessions collect garbage often. Spare them the modules and the items."""
    gc.freeze()
