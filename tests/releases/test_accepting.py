"""--fail-on-change, accepted changes, and how a comparison names and shows things."""

import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

import planted
from loopwalk.report.posted import ledger_body
from releases.pairs import compared, releases
from triage.front import loopwalk

FROZEN = Path(__file__).with_name("frozen") / "changes-1.toml"


@pytest.fixture
def words(tmp_path):
    pair = releases(tmp_path, "renames-key")
    for folder in pair:
        planted.scenario(folder, "short", "about")
    return [*pair, "short", "--no-upgrade", "--fail-on-change"]


def test_a_change_fails_until_it_is_accepted_and_a_further_one_fails_again(words):
    ended, comparison = compared(*words, "--junit", "junit.xml")
    assert ended.status == 1 and ElementTree.parse("junit.xml").getroot().get("failures") == "1"
    [suggested] = re.findall(r"loopwalk (changes --accept \w+ --reason) TEXT", ended.out)
    assert comparison.unaccepted[0].id in loopwalk("changes").out
    assert loopwalk(*suggested.split()[:-1]).status == 2
    assert loopwalk(*suggested.split(), "Settings are\nnow options").status == 0

    ended, comparison = compared(*words)
    assert (ended.status, comparison.unaccepted, "1 of them accepted" in ended.out) == (0, [], True)
    assert compared(*words, "--no-baseline")[0].status == 1
    assert "- Settings are now options (`init`)\n" in loopwalk("changes", "--release-notes").out
    assert loopwalk("triage", "--check").status == 0

    planted.switch(words[1], "format-2")
    assert compared(*words)[0].status == 1


def test_the_first_format_still_accepts_its_change_and_a_users_comment_stays(words):
    (held := words[1] / "held").mkdir()
    shutil.copy(FROZEN, path := held / "changes.toml")
    assert compared(*words)[0].status == 0
    path.write_bytes(b"\xef\xbb\xbf# Ask the team first\r\n" + FROZEN.read_bytes().replace(b"\n", b"\r\n"))
    planted.switch(words[1], "format-2")
    compared(*words)
    assert loopwalk("changes", "--accept-all", "--reason", "The format has a number.").status == 0
    assert path.read_text().startswith("# Ask the team first\n" + FROZEN.read_text())
    assert loopwalk("changes", "--release-notes").out.count("## Changes since") == 2


def test_a_malformed_file_is_refused_with_its_place_before_any_call(words):
    (words[1] / "held").mkdir()
    (words[1] / "held" / "changes.toml").write_text('[[changes]]\nids = ["01e64324a7c4"]\n')
    ended = loopwalk("compare", *words)
    assert (ended.status, "walked" in ended.err) == (2, False)
    assert "changes.toml:1: changes[0].reason: say why" in ended.err


def test_a_file_change_is_a_diff_and_each_side_has_a_name(words, tmp_path):
    copy = shutil.copy(words[1] / "todo.pyc", tmp_path / "rebuilt.pyc")
    ended, comparison = compared(*words, "--engine", copy)
    assert comparison.changes["init"][0].diff == '-  "settings": {}\n+  "options": {}'
    assert re.match(r"planted \w{7} → planted \(local build\) \w{7}\n", ended.out)
    assert [len(build["digest"]) for build in ledger_body(comparison)["builds"].values()] == [64, 64]
