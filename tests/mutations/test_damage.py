import attrs
import pytest

from loopwalk.mutations import Link, Subject
from mutations.reference import read
from mutations.samples import BY_ID, FILES, content_after, mutated, subject

QUOTED = "<!--\n# Step 8\n-->\n```\n# Step 9\n```\n"


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        pytest.param(
            "truncate-frontmatter", "---\na: 1\nb: 2\n---\ntext\n", "---\na: 1\n", id="truncate-frontmatter"
        ),
        pytest.param("truncate", "abcd", "ab", id="truncate"),
        pytest.param("empty", "abcd", "", id="empty"),
        pytest.param(
            "duplicate-phase-id",
            f"{QUOTED}# Step 1\n# Step 2\n",
            f"{QUOTED}# Step 1\n# Step 1\n",
            id="duplicate-phase-id",
        ),
        pytest.param(
            "duplicate-phase-id",
            "# Step 1\r\n",
            "# Step 1\r\n# Step 1\r\n",
            id="duplicate-phase-id of the only step",
        ),
        pytest.param(
            "nonsequential-phases",
            "# Step 01\n# Step 02\n# Step 03",
            "# Step 01\n# Step 08\n# Step 03",
            id="nonsequential-phases",
        ),
        pytest.param(
            "escaped-pipes", "|a|b|\n|-|-|\n|1|2|\n", "|a|b|\n|-|-|\n| 1 \\| more | 2 |\n", id="escaped-pipes"
        ),
    ],
)
def test_damages(name, before, after):
    assert mutated(name, before) == after


def test_unicode_goes_into_headings_only():
    heading, rest = mutated("unicode-headings", f"# A\n{QUOTED}").split("\n", 1)
    assert heading.startswith("# A ") and not heading.isascii()
    assert rest == QUOTED


@pytest.mark.parametrize("name", ["duplicate-phase-id", "nonsequential-phases"])
@pytest.mark.parametrize("pattern", [None, "Step", r"Chapter (\d)"], ids=["none", "no group", "no match"])
def test_ids_need_a_pattern_that_captures_one(name, pattern):
    assert BY_ID[name].apply(attrs.evolve(subject("plan.md"), id_pattern=pattern)) is None


@pytest.mark.parametrize("path", FILES)
def test_an_oversized_file_has_the_size_asked_for_and_the_same_data(path):
    file = attrs.evolve(subject(path), size=3000)
    content = content_after(file, BY_ID["oversized"].apply(file))
    assert len(content) == 3000
    assert read(path, content)[0] == read(path, file.content)[0]
    assert BY_ID["oversized"].apply(attrs.evolve(file, content=content)) is None


def test_delete():
    assert BY_ID["delete"].apply(Subject("a/b", b"")).files == {"a/b": None}


def test_a_link_points_at_the_content_under_a_free_name():
    edit = BY_ID["symlink"].apply(Subject("a/b", b"\xff", frozenset({".Linked"})))
    assert edit.files == {"a/b": Link(".linked1"), "a/.linked1": b"\xff"}
