import errno
import os
from pathlib import Path

import pytest

from loopwalk.errors import HarnessError
from loopwalk.storage import write_atomic


def test_a_write_keeps_the_mode_and_goes_through_a_link():
    real, link = Path("deep") / ("é" * 120), Path("link")
    write_atomic(real, "old", mode=0o600)
    link.symlink_to(real)
    write_atomic(link, "new")
    assert (real.read_text(), real.stat().st_mode & 0o777, link.is_symlink()) == ("new", 0o600, True)


@pytest.mark.parametrize(
    ("mishap", "raised"),
    [
        pytest.param(OSError(errno.ENOSPC, "No space"), HarnessError, id="a full disk"),
        pytest.param(KeyboardInterrupt(), KeyboardInterrupt, id="an interrupt"),
    ],
)
def test_a_write_that_fails_leaves_the_old_file_and_no_temporary_file(monkeypatch, mishap, raised):
    def fail(_):
        raise mishap

    write_atomic(Path("folder/file"), "old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        write_atomic(Path("folder/file"), "new")
    assert {path.name: path.read_text() for path in Path("folder").iterdir()} == {"file": "old"}
