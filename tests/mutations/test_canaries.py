import re

import pytest

from mutations.samples import BY_ID, FILES, KEEPING, apply_all, mutated, subject

PLANTERS = [name for name in KEEPING if BY_ID[name].family == "canary"]
TAG = re.compile(r"zq[a-z]{8}")


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize("name", PLANTERS)
def test_what_is_reported_is_what_was_planted(name, newline):
    planted = 0
    for path, text in FILES.items():
        content, canaries = apply_all(subject(path, text.replace("\n", newline)), [name])
        assert [content.decode().count(canary) for canary in canaries] == [1] * len(canaries)
        assert sorted(TAG.findall(content.decode())) == sorted(TAG.findall(" ".join(canaries)))
        planted += len(canaries)
    assert planted


def test_other_mutations_report_none():
    others = [name for name in KEEPING if name not in PLANTERS]
    assert apply_all(subject("plan.md"), others)[1] == []


@pytest.mark.parametrize("path", FILES)
def test_canaries_outlive_every_keeping_mutation_and_are_never_copied(path):
    content, first = apply_all(subject(path), PLANTERS)
    content, second = apply_all(subject(path, content), KEEPING)
    text = content.decode().replace("\r\n", "\n")
    assert first and second
    assert [canary for canary in first + second if text.count(canary) != 1] == []


def test_a_stray_copy_holds_no_canary():
    content, _ = apply_all(subject("plan.md"), PLANTERS)
    strays = BY_ID["stray-file"].apply(subject("plan.md", content)).files
    assert not any(TAG.search(stray.decode()) for stray in strays.values())


def test_prose_holds_the_engines_words_and_the_files_shapes_but_no_real_number():
    prose = mutated("canary-prose", "Status: 41-42\n").removeprefix("Status: 41-42\n")
    assert all(part in prose for part in ("Waiting or Done", "Status:", "47-48"))
    assert "41-42" not in prose


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param("- [ ] dig\n  deep\n", "- [ ] dig\n  deep (ask Robin TAG)\n", id="a task of two lines"),
        pytest.param("- [ ] dig\n  Status: open\n", "- [ ] dig\n  Status: open\n", id="a field under a task"),
        pytest.param("- pears\n", "- pears\n", id="a plain item"),
        pytest.param("|a|Status|\n|-|-|\n|1|open|\n", "|a|Status|\n|-|-|\n|1|open|\n", id="a status column"),
        pytest.param(
            "|a|Notes|\n|-|-|\n|wet|wet|\n",
            "|a|Notes|\n|-|-|\n|wet|wet (ask Robin TAG)|\n",
            id="a notes column",
        ),
    ],
)
def test_only_free_text_is_annotated(text, expected):
    assert TAG.sub("TAG", mutated("canary-annotation", text)) == expected


@pytest.mark.parametrize(
    "around", [("<task>", "</task>"), ("<!-- tool:begin -->", "<!-- tool:end -->")], ids=["tags", "comments"]
)
def test_nothing_is_planted_in_a_tools_own_region(around):
    region = "{}\n\n## One\n\n- [ ] dig\n\n## Two\n\ntext\n\n{}\n".format(*around)
    content, canaries = apply_all(subject("plan.md", region), PLANTERS)
    assert canaries and region in content.decode()
