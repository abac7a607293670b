import re
from pathlib import Path

import attrs
import pytest

from loopwalk.mutations import BUILT_IN
from mutations.samples import BY_ID, FILES, KEEPING, subject

ON_ANY_BYTES = {"truncate", "empty", "oversized", "delete", "symlink"}
ON_ANY_TEXT = {"stray-file", "stray-lookalike-file", "crlf", "bom", "no-final-newline"}


def manual() -> list[tuple[str, ...]]:
    page = (Path(__file__).parents[2] / "docs" / "mutations.md").read_text()
    return re.findall(r"(?m)^\| `([a-z-]+)` \| ([a-z-]+) \| (yes|no) \| (.+) \| (.+) \|$", page)


def test_the_manual_lists_every_mutation_in_order():
    listed = [(name, family, keeps == "yes", summary) for name, family, keeps, _, summary in manual()]
    assert listed == [
        (mutation.id, mutation.family, mutation.keeps, mutation.summary) for mutation in BUILT_IN
    ]
    assert len(BY_ID) == len(BUILT_IN)


@pytest.mark.parametrize("name", BY_ID)
def test_changes_just_the_formats_that_the_manual_names(name):
    named = next(row[3] for row in manual() if row[0] == name)
    changed = set()
    for path in FILES:
        file = subject(path)
        if edit := BY_ID[name].apply(file):
            assert edit.files and edit.files.get(path) != file.content
            assert BY_ID[name].apply(file) == edit
            changed.add(path.partition(".")[2])
    assert changed == (
        {"md", "json", "yaml", "toml"} if named == "all" else set(named.split(", ")) - {"sqlite"}
    )


@pytest.mark.parametrize("name", sorted(set(BY_ID) - ON_ANY_BYTES))
def test_leaves_a_binary_file_alone(name):
    for path, text in FILES.items():
        for junk in (b"\xff", b"\0"):
            assert BY_ID[name].apply(subject(path, text.encode() + junk)) is None


@pytest.mark.parametrize("name", sorted(set(BY_ID) - {"oversized", "delete", "symlink"}))
def test_has_nothing_to_do_with_an_empty_file(name):
    assert [BY_ID[name].apply(subject(path, "")) for path in FILES] == [None] * len(FILES)


@pytest.mark.parametrize("name", sorted(set(KEEPING) - ON_ANY_TEXT))
def test_leaves_alone_what_it_cannot_check(name):
    files = [
        subject("plan.txt", FILES["plan.md"]),
        subject("plan.md", FILES["plan.md"] + "mixed\r\n"),
        subject("plan.md", FILES["plan.md"].replace("\n---\n", "\n")),
        subject("plan.json", '{"a": 1,}\n'),
        subject("plan.yaml", "a: 1\na: 2\n"),
        subject("plan.toml", "a = \n"),
    ]
    assert [BY_ID[name].apply(file) for file in files] == [None] * len(files)


@pytest.mark.parametrize("name", ["stray-file", "stray-lookalike-file"])
def test_a_stray_is_another_version_under_a_free_name(name):
    file = subject("notes/plan.md", "- [ ] Step 1\n")
    strays = BY_ID[name].apply(file).files
    assert set(strays.values()) == {b"- [x] Step 7\n"}
    assert all(path.startswith("notes/") and path != file.path for path in strays)
    taken = frozenset(path.removeprefix("notes/").upper() for path in strays)
    assert BY_ID[name].apply(attrs.evolve(file, siblings=taken)) is None
