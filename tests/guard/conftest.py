import pytest

from validate.checkout import new_checkout


@pytest.fixture
def repo(tmp_path, monkeypatch):
    return new_checkout(tmp_path, monkeypatch)
