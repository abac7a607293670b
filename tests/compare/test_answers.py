"""Comparing two answers, under each policy."""

import pytest

from compare.worlds import STAMP, rows, spec
from loopwalk import Kind, RunResult, StepRecord
from loopwalk.compare.answers import (
    EXACT,
    RELEASES,
    AnswerDiff,
    answer_differences,
    diff_answers,
    twin_policy,
)
from loopwalk.model.comparisons import Difference
from loopwalk.model.masks import Masker
from loopwalk.model.step import Step
from loopwalk.model.trace import Mutated

SPEC = spec(f"""{STAMP}
masks.own = {{ select = "$.own", commands = ["get"] }}
commands.get = {{ run = "get {{id}}", slots.id = "number" }}
types.number.canonical = "unpad"
""")
MASKER = Masker.of(SPEC)


def answer(value=None, kind=Kind.JSON, exit_code=0, **fields):
    return RunResult(("get", "1"), kind, exit_code, "get", True, {"id": "1"}, value=value, **fields)


def refusal(value=None, exit_code=1, **fields):
    return answer(value, Kind.UNSTRUCTURED_ERROR, exit_code, **fields)


def mutation(family="addition", added="", keeps=True, **fields):
    words = None if added is None else tuple(added.split())
    return Mutated("m", family, keeps, "a.md", "notes", True, words, **fields)


def twin_diff(old, new, *mutations, same_as=None):
    old, new = (value if isinstance(value, RunResult) else answer(value) for value in (old, new))
    record = StepRecord(Step(run=new.argv, same_as=same_as), results=(new,), mutated=mutations)
    return diff_answers(old, new, MASKER, twin_policy(SPEC, record))


EXACTLY = {
    "equal": (answer({"a": [1]}), answer({"a": [1]}), None),
    "masked": (answer({"at": "T1", "own": 1}), answer({"at": "T2", "own": 2}), None),
    "position": (answer([1, 2]), answer([2, 1]), "$[*]"),
    "number and string": (answer({"n": 1}), answer({"n": "1"}), "$.n"),
    "number and boolean": (answer({"n": 1}), answer({"n": True}), "$.n"),
    "a duplicate": (answer([1]), answer([1, 1]), "$"),
    "an empty list": (answer({}), answer({"t": []}), "$.t"),
    "exit status": (refusal(), refusal(exit_code=2), "its outcome"),
    "kind": (answer(), answer(kind=Kind.EMPTY), "its outcome"),
    "error": (refusal(error={"code": 1}), refusal(error={"code": 2}), "$.code"),
    "what a refusal printed": (refusal("a"), refusal("b"), "$"),
    "stderr": (refusal(stderr="a"), refusal(stderr="b"), None),
}


@pytest.mark.parametrize(("old", "new", "where"), **rows(EXACTLY))
def test_the_exact_policy(old, new, where):
    diff = diff_answers(old, new, MASKER)
    assert (diff and diff.where) == where


def test_a_difference_shows_both_sides():
    found = Difference(("n",), 1, "1")
    assert diff_answers(answer({"n": 1}), answer({"n": "1"}), MASKER, EXACT) == AnswerDiff(
        "$.n", "1", '"1"', found
    )
    assert diff_answers(answer(), refusal(), MASKER) == AnswerDiff(
        "its outcome", answer().outcome, refusal().outcome
    )


BETWEEN_RELEASES = {
    "a plain refusal": (refusal(stderr="a"), refusal(stderr="b"), ["stderr"]),
    "beside an envelope": (refusal(error=1, stderr="a"), refusal(error=2, stderr="b"), ["error"]),
    "beside an answer": (answer([1, 2], stderr="a"), answer([3, 4], stderr="b"), ["value", "value"]),
}


@pytest.mark.parametrize(("old", "new", "parts"), **rows(BETWEEN_RELEASES))
def test_releases_differ_in_stderr_where_it_is_all_they_say(old, new, parts):
    assert [part for part, _ in answer_differences(old, new, MASKER, RELEASES)] == parts


DIFF = "--- a.md\n+++ a.md\n@@ -1,2 +1,2 @@\n-old\n+new\n below\nDone\n"
ECHOES = {
    "a diff, further down": (DIFF, DIFF.replace("1,2", "3,2"), mutation(added="x")),
    "a diff with other context": (DIFF, DIFF.replace(" below", " x"), mutation(added="x")),
    "a diff's remark": (
        DIFF,
        DIFF.replace("Done", "\\ No newline at end of file\nDone"),
        mutation("encoding"),
    ),
    "an added word": ("a\nb", "a\nNew\nb", mutation(added="nEw")),
    "words of two mutations": ("a\nb", "x a\nb x", mutation(added="x"), mutation("look-alike", "x")),
    "an added word that is masked": ("a\nb", "a\nT1\nb", mutation(added="T1")),
    "wrapped": ("A b", "a\nb", mutation("whitespace")),
    "unwrapped": ("a\nb", "a b", mutation("whitespace")),
    "restyled": ("*a* b", "_A_ b", mutation("style")),
    "by the target's grammar": ("a: b", "a = b", mutation("grammar")),
    "moved": ("a\nb", "b\na", mutation("style", reordered=True), mutation()),
    "an added key": ({}, {"x": {"y": ["one\ntwo", True]}}, mutation(added="x y one two true")),
    "two refusals": (refusal("a", error=1), refusal("b", 2, error=2), mutation()),
    "prose or JSON": (answer("a"), answer("a", Kind.PROSE), mutation()),
    "an older report": ("a\nb", "a\nnew\nb", mutation(added=None), mutation()),
    "an older report, restyled": ("a\nb", "a\n*b*", mutation(added=None)),
}
NO_ECHOES = {
    "an indented line after a diff": (
        DIFF.replace("Done", " 1 file"),
        DIFF.replace("Done", " 2 files"),
        mutation("encoding"),
    ),
    "a diff with another change": (DIFF, DIFF.replace("+new", "+newer"), mutation("encoding")),
    "a diff that drops a line": (DIFF, DIFF.replace(" below", "-below"), mutation("encoding")),
    "other words after a diff": (f"{DIFF} 1 file", f"{DIFF} 2 files", mutation("encoding")),
    "rows doubled": ("a\nb", "a\nb\na\nb", mutation("encoding")),
    "a phantom row": ("a\nb", "a\nb\nc", mutation(added="x")),
    "an added word twice": ("a\nb", "a\nb\nx\nx", mutation(added="x")),
    "a masked word from nowhere": ("a\nb", "a\nT1\nb", mutation("encoding")),
    "a duplicate lost": ("a\na", "a\n", mutation(added="x")),
    "rows reordered": ("a\nb", "b\na", mutation("style")),
    "a box ticked": ("[ ] a\n", "[x] a\n", mutation(added="x")),
    "an added word in a value of one line": ("a", "a x", mutation("style", "x")),
    "a CR in a value": ("a", "a\r", mutation("encoding")),
    "a key that was not added": ({}, {"y": []}, mutation(added="x")),
    "an added key with another value": ({}, {"x": 2}, mutation(added="x 1")),
    "a key from a look-alike": ({}, {"x": 1}, mutation("look-alike", "x 1")),
    "a key lost": ({"x": "a"}, {}, mutation(added="x")),
    "an item more": (["a"], ["a", "x"], mutation(added="x")),
    "a type": ("1", 1, mutation("style")),
    "damage": ("a\nb", "a\n\nb", mutation(keeps=False)),
    "a refusal": (answer(), refusal(), mutation()),
    "no against a refusal": (answer(kind=Kind.NEGATIVE), refusal(), mutation()),
    "a word lost in an older report": ("a\nb", "a\n", mutation(added=None)),
}


@pytest.mark.parametrize("row", **rows(ECHOES))
def test_a_twin_may_quote_the_mutated_file(row):
    assert twin_diff(*row) is None


@pytest.mark.parametrize("row", **rows(NO_ECHOES))
def test_a_twin_may_gain_only_what_was_added(row):
    assert twin_diff(*row)


SPELLINGS = {
    "echoed": ({"id": 1}, {"id": "01"}, True),
    "quoted": ('"1"', "01", True),
    "another id": ({"id": 1}, {"id": "02"}, False),
    "a key more": ({}, {"id": "01"}, False),
    "only another type": ({"done": True}, {"done": "true"}, False),
    "a fraction": ({"n": 1.5}, {"n": 1.05}, False),
    "a prefix": ({"id": "1"}, {"id": "X1"}, False),
}


@pytest.mark.parametrize(("plain", "respelt", "alike"), **rows(SPELLINGS))
def test_an_id_may_be_echoed_as_it_was_spelt(plain, respelt, alike):
    assert (twin_diff(plain, respelt, same_as=("get", "1")) is None) is alike
    assert twin_diff(plain, respelt)


def test_values_that_are_no_ids_are_not_spellings_of_one():
    target = spec("""commands.get.run = "get {id}"\ntypes.id.canonical = "match '[1-9]+'"\n""")
    record = StepRecord(Step(run=("get", "01"), same_as=("get", "1")), results=(answer(),))
    plain, respelt = answer({"id": "1", "status": "open"}), answer({"id": "01", "status": "done"})
    assert diff_answers(plain, respelt, MASKER, twin_policy(target, record)).where == "$.status"
