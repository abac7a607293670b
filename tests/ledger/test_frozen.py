"""Ledgers outlive releases. Add files to frozen/ for a new format, and never change the ones there."""

import hashlib
import json
import re
import shutil
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

FROZEN = Path(__file__).parent / "frozen"


def test_the_frozen_ledger_reads_as_it_always_did(cli):
    outcome = cli.read(FROZEN / "ledger")
    assert json.loads(outcome.out) == json.loads((FROZEN / "read.json").read_text())
    assert re.findall(r"comment (\d+) is a near miss", outcome.err) == ["4"]


def test_todays_writer_adds_the_same_bytes(cli, monkeypatch):
    clock = SimpleNamespace(now=lambda _: datetime(2026, 3, 2, 9, 30, tzinfo=UTC))
    monkeypatch.setattr("loopwalk.ledger.draft.datetime", clock)
    shutil.copytree(FROZEN / "ledger", "runs", ignore=shutil.ignore_patterns("6.md"))
    assert cli("retry", shutil.copy(FROZEN / "unposted.json", ".")).code == 0
    assert Path("runs/6.md").read_bytes() == (FROZEN / "ledger/6.md").read_bytes()


def test_the_digest_is_the_one_that_the_manual_defines():
    before, digest, after = re.split(r" digest=(\w+)", (FROZEN / "ledger/6.md").read_text())
    assert hashlib.sha256((before + after).rstrip().encode()).hexdigest() == digest
    assert f"digest={re.search('prev=([0-9a-f]+)', before)[1]}" in (FROZEN / "ledger/5.md").read_text()
