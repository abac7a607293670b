"""The files of a folder ledger, as a listing or a writer finds them."""

import codecs
import os

import pytest

from ledger.places import unsealed
from loopwalk import ledger
from loopwalk.errors import HarnessError, InputError


def post(place):
    return ledger.post(str(place), "phase-outcome", "qa", "", {}, None, pytest.fail)


def test_comment_10_comes_after_comment_9(cli, folder):
    folder.edit(9, unsealed(1)), folder.edit(10, unsealed(1, kind="qa-report"))
    assert [record["comment_id"] for record in cli.records(folder)] == [9, 10]


def test_a_hidden_file_is_no_comment_and_broken_utf_16_is_a_plain_one(cli, folder):
    (folder.path / ".copy.md").write_text(unsealed(1))
    (folder.path / "notes.md").write_bytes(codecs.BOM_UTF16_LE + b"odd")
    assert cli.read(folder) == (0, "[]\n", "")


def test_a_writer_clears_away_the_draft_of_a_killed_one(folder):
    (draft := folder.path / ".1.md.5f3a.tmp").write_text("half")
    post(folder.path)
    assert not draft.exists()


def test_a_file_that_cannot_be_read_is_named(cli, folder):
    folder.spoil()
    assert "99.md: cannot read" in cli.read(folder).err


def test_a_folder_that_cannot_be_locked_is_named(folder):
    (folder.path / ".lock").mkdir()
    with pytest.raises(HarnessError, match=r"runs: cannot write: .* Nothing was posted"):
        post(folder.path)


def test_a_folder_that_can_be_entered_but_not_written_is_refused(monkeypatch):
    monkeypatch.setattr("os.access", lambda _, mode: not mode & os.W_OK)  # modes do not stop root
    with pytest.raises(InputError, match="cannot write here"):
        ledger.check_ledger("runs")
