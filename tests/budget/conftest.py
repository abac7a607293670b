import pytest

from budget.shelf import Shelf
from triage.conftest import elsewhere  # noqa: F401


@pytest.fixture
def shelf(tmp_path):
    return Shelf(tmp_path)
