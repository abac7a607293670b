import json
import tomllib

import pytest
from hypothesis import given, settings, strategies

import planted
from explore.test_shrinking import shrink, subsets
from loopwalk.explore.findings import Counterexample
from loopwalk.explore.shrink import Shrinker
from loopwalk.explore.shrink.deletion import Part, delete_parts
from loopwalk.explore.shrink.order import batches
from loopwalk.explore.shrink.structure import Structure

SEEDED = settings(derandomize=True, database=None, max_examples=60, deadline=None)
JSON = strategies.recursive(
    strategies.integers(0, 9) | strategies.sampled_from(["a", "],", "{"]),
    lambda inner: (
        strategies.lists(inner, max_size=3) | strategies.dictionaries(strategies.sampled_from("abc"), inner)
    ),
    max_leaves=8,
)


def tries_to_find(needed, chances):
    parts, tries = [Part(chance) for chance in chances], []

    def works(kept):
        tries.append(kept)
        return all(parts[index] in kept for index in needed)

    assert delete_parts(parts, works) == {parts[index] for index in needed}
    return len(tries)


@SEEDED
@given(subsets)
def test_exactly_the_needed_parts_are_left(needed):
    assert tries_to_find(needed, [0.1] * 20) < 40


def test_good_guesses_save_tries():
    guessed = [0.5 if index in (30, 170) else 0.002 for index in range(200)]
    assert tries_to_find({30, 170}, guessed) <= 4 < tries_to_find({30, 170}, [0.01] * 200)


def test_a_part_stays_while_one_inside_it_is_needed():
    outer = Part(0.01)
    inner, other = Part(0.2, parent=outer), Part(0.2, parent=outer)
    assert delete_parts([outer, inner, other], lambda kept: inner in kept) == {outer, inner}


def only(structure, word):
    """The line with that word, and those around it."""
    [index] = [n for n, piece in enumerate(structure.pieces) if word in structure.lines[piece.lines[0]]]
    kept = []
    while index is not None:
        kept.append(structure.pieces[index])
        index = kept[-1].parent
    return structure.text(kept)


@pytest.mark.parametrize(
    ("format", "text", "left"),
    [
        ("markdown", "---\na: 1\nb:\n  weed: 2\n  c: 3\n---\n# Bed\n", "---\nb:\n  weed: 2\n---\n"),
        ("markdown", "# Bed\n```sh\nrake\nweed\n```\nfine\n", "```sh\nweed\n```\n"),
        ("markdown", "| a |\n|---|\n| b |\n| weed |\n\nfine\n", "| a |\n|---|\n| weed |\n"),
        ("markdown", "<details>\nrake\nweed\n</details>\n", "<details>\nweed\n</details>\n"),
        ("toml", '[a]\nx = 1\n[b]\ny = [\n  "rake",\n  "weed",\n]\n', '[b]\ny = [\n  "weed",\n]\n'),
        ("json", '{\n "a": [\n  "weed",\n  2\n ],\n "b": 1\n}\n', '{\n "a": [\n  "weed"\n ]\n}\n'),
        ("json", json.dumps({"a": ["rake"] * 30, "b": {"c": "weed", "d": 1}}), '{"b": {"c": "weed"}}'),
    ],
    ids=["front matter", "fence", "table", "element", "TOML", "JSON", "JSON on one line"],
)
def test_a_line_keeps_what_encloses_it(format, text, left):
    structure = Structure(text, format)
    assert (only(structure, "weed"), structure.text(structure.pieces)) == (left, text)


@SEEDED
@given(JSON, strategies.randoms(use_true_random=False))
def test_json_still_parses_whatever_is_deleted(value, random):
    structure, kept = Structure(json.dumps([value], indent=2), "json"), [0]
    for index, piece in enumerate(structure.pieces):
        if piece.parent in kept and random.random() < 0.6:
            kept.append(index)
    assert isinstance(json.loads(structure.text(structure.pieces[index] for index in kept)), list)


def shrunk_text(tmp_path, script, declarations, text, *steps):
    planted.walk_script(tmp_path, script, declarations, {"write": "bed.md", "text": text}, *steps)
    shrink(tmp_path / "short.json", "--out", tmp_path / "small.toml")
    return tomllib.loads((tmp_path / "small.toml").read_text())["steps"][0]["text"]


def test_the_control_must_still_work(tmp_path):
    """With no owner the plain call is refused too, and the two refusals differ for another reason."""
    script = """grep -q owner bed.md || { echo "no owner in $(wc -c < bed.md) bytes"; exit 1; }
grep -q '^state: open$' bed.md || { echo "bad state in $(wc -c < bed.md) bytes"; exit 1; }; echo open"""
    declarations = '[files.bed]\nglob = "bed.md"\nkeeps = ["crlf"]\n[commands.show]\neffect = "read"'
    text = "# Bed\nowner: Ann\nwidth: 3\nstate: open\nsoil: clay\n"
    left = shrunk_text(tmp_path, script, declarations, text, {"mutate": "crlf", "files": "bed.md"}, "show")
    assert left == "owner: Ann\nstate: open\n"


def test_two_counts_go_down_together_and_keep_their_difference(tmp_path):
    """Without the heading, `count` is one too low for another reason."""
    script = """case $1 in
list) grep -c '^- ' bed.md ;;
count) if grep -q '^# ' bed.md; then grep -c '^- [a-z]' bed.md; else echo 0; fi ;;
esac; exit 0"""
    declarations = """output = "json"
[commands.list]
effect = "read"
[commands.count]
effect = "read"
[quantities.plants]
sources = [{ read = "list" }, { read = "count" }]"""
    text = "# Bed\n- kale\n- leek\n- Okra\n- pea\nsoil: clay\n"
    left = shrunk_text(tmp_path, script, declarations, text, "count")
    assert left.count("\n- ") + left.startswith("- ") == 1


def test_it_gives_up_where_every_part_is_needed():
    parts, tries = [Part(0.01) for _ in range(500)], []
    assert delete_parts(parts, tries.append) == set(parts)
    assert len(tries) < 30


def test_a_mutation_that_the_finding_does_not_need_goes_with_its_control(tmp_path):
    script = "echo 'KeyError: 1' >&2; exit 1"
    steps = {"write": "bed.md", "text": "kale\n"}, {"mutate": "crlf", "files": "bed.md"}, "show"
    assert "CRLF" in planted.walk_script(tmp_path, script, "", *steps).failed[0].title
    shrink(tmp_path / "short.json", "--out", tmp_path / "small.toml")
    small = tomllib.loads((tmp_path / "small.toml").read_text())
    assert (small["description"], len(small["steps"])) == ("`show` crashes with KeyError", 1)


def test_a_hang_does_not_hold_up_the_shrinking_of_other_repros(tmp_path):
    script = 'case $1 in wait) exec sleep 60 ;; *) echo "KeyError: 1" >&2; exit 1 ;; esac'
    run = planted.walk_script(tmp_path, script, "timeout = 0.5", "wait", "show")
    by_oracle = {
        found.oracle: Shrinker(None, None, Counterexample(found, tuple(run.history(found))))
        for found in run.failed
    }
    rounds = [turns for batch in batches(list(by_oracle.values()), [], []) for turns in batch]
    assert {shrinker for turns in rounds for shrinker, _ in turns} == {by_oracle["crash"]}
    assert "exit-contract" in by_oracle
