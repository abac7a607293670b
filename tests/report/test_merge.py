import shutil
from pathlib import Path

import attrs
import pytest

import planted
from loopwalk.errors import InputError
from loopwalk.judge.judge import demote_unconfirmed
from loopwalk.model.run import Exploration
from loopwalk.model.target import Regrade
from loopwalk.store.merge import merged
from report.runs import loopwalk, parrot, read_json, saying


@pytest.fixture(scope="module")
def walked(made, tmp_path_factory):
    """A whole run, and its shards. One of the four has no scenario."""
    scenarios = {
        "a": [saying("x", "y")],
        "a-b": [saying("x"), saying("x", "y")],
        "c": [{"run": ["refuse", "no"]}],
    }
    folder = parrot(tmp_path_factory.mktemp("merge"), **scenarios)
    whole, *shards = (
        made(lambda _, shard=shard: planted.run(folder, shard=shard))
        for shard in (None, *((n, 4) for n in (1, 2, 3, 4)))
    )
    return whole, [attrs.evolve(shard, provenance=whole.provenance) for shard in shards]


def bare(findings):
    return [attrs.evolve(finding, repro=None) for finding in findings]


def test_shards_in_any_order_give_the_unsharded_run(walked):
    whole, shards = walked
    run = merged(shards[::-1])
    assert len(whole.failed) == 3
    assert bare(run.findings) == bare(whole.findings)
    assert (run.traces, run.oracles, run.reruns, run.shard) == (
        whole.traces,
        whole.oracles,
        whole.reruns,
        None,
    )
    assert run.totals.calls == sum(shard.totals.calls for shard in shards)


def test_parts_with_no_numbers_keep_their_order(walked):
    whole, shards = walked
    parts = [attrs.evolve(shard, shard=None) for shard in shards]
    assert [trace.name for trace in merged(parts).traces] == [
        trace.name for part in parts for trace in part.traces
    ]
    assert merged([whole]) == whole


def with_engine(run, **changes):
    engine = attrs.evolve(run.provenance.engine, **changes)
    return attrs.evolve(run, provenance=attrs.evolve(run.provenance, engine=engine))


def with_suite(run, **suite):
    return attrs.evolve(run, provenance=attrs.evolve(run.provenance, suite=suite))


def perturbed(run):
    return attrs.evolve(run, traces=tuple(attrs.evolve(trace, perturbed=True) for trace in run.traces))


@pytest.mark.parametrize(
    ("second", "complaint"),
    [
        pytest.param(
            lambda whole, shards: shards[0],
            r"shard 1/4 is given 2 times.*\nshard 2/4 is missing",
            id="a shard twice",
        ),
        pytest.param(lambda whole, shards: whole, "part 2: this is a whole run", id="a whole run"),
        pytest.param(
            lambda whole, shards: with_engine(shards[1], digest="f" * 64),
            r"part 2: it tested parrot \(ffff",
            id="another digest",
        ),
        pytest.param(
            lambda whole, shards: with_engine(shards[1], release="2.0"),
            "part 2: it tested parrot 2.0",
            id="another release",
        ),
        pytest.param(
            lambda whole, shards: with_suite(shards[1], source="git", sha="abc"),
            "made with suite abc",
            id="another suite",
        ),
        pytest.param(
            lambda whole, shards: attrs.evolve(shards[1], shard=(2, 5)),
            "from `run --shard I/5`",
            id="another shard count",
        ),
        pytest.param(
            lambda whole, shards: attrs.evolve(shards[1], mode="explore"), "from `explore", id="another mode"
        ),
        pytest.param(
            lambda whole, shards: attrs.evolve(shards[0], shard=(2, 4)),
            "the scenario a-b is in part 1 too",
            id="a scenario twice",
        ),
        pytest.param(
            lambda whole, shards: perturbed(shards[1]), "part 2: it was perturbed", id="one perturbed"
        ),
        pytest.param(
            lambda whole, shards: attrs.evolve(
                shards[1], declarations=attrs.evolve(whole.declarations, timeout=1)
            ),
            "its target.toml is not",
            id="another target file",
        ),
    ],
)
def test_parts_that_are_not_of_one_run_are_refused(walked, second, complaint):
    whole, shards = walked
    with pytest.raises(InputError, match=complaint):
        merged([shards[0], second(whole, shards), *shards[2:]])


def test_an_interrupted_shard_is_no_pass(clean):
    parts = (
        attrs.evolve(clean, shard=(1, 2)),
        attrs.evolve(clean, shard=(2, 2), traces=(), findings=(), interrupted=True),
    )
    assert merged(parts).verdict == "inconclusive"


@pytest.mark.parametrize(
    "regrades",
    [
        pytest.param({}, id="no regrade"),
        pytest.param(
            {"round-trip": Regrade(cause="another", reason="not this one")}, id="a regrade of another cause"
        ),
    ],
)
def test_a_case_that_showed_again_in_one_part_stands_in_all(faulty, regrades):
    faulty = attrs.evolve(faulty, declarations=attrs.evolve(faulty.declarations, oracles=regrades))
    finding = next(finding for finding in faulty.failed if finding.oracle == "round-trip")

    def part(name, length, counts):
        own = demote_unconfirmed(attrs.evolve(finding, scenario=name, length=length), *counts)
        return attrs.evolve(faulty, traces=(attrs.evolve(faulty.traces[0], name=name),), findings=(own,))

    unlucky, lucky = part("a", 2, (0, 2)), part("b", 9, (1, 1))
    assert unlucky.verdict == "passed"
    assert [
        (finding.fails, finding.shown, finding.reason) for finding in merged([unlucky, lucky]).findings
    ] == [(True, 1, "")] * 2


def test_shards_that_selected_other_scenarios_are_refused(tmp_path):
    passing, failing = [{"run": ["say", "x"], "outcome": "any"}], [saying("x", "y")]
    folder = parrot(tmp_path, **{"ok-a": passing, "ok-b": passing, "ok-c": passing, "z-bad": failing})

    def merge(first, second):
        for number, words in enumerate((first, second), 1):
            loopwalk("run", folder, "--shard", f"{number}/2", "--json", f"{number}.json", *words)
        return loopwalk("merge", "1.json", "2.json")

    ended = merge([], ["-k", "ok"])
    assert ended.code == 2 and "2.json: it leaves out z-bad" in ended.err
    assert merge([], []).code == 1
    assert merge(["-k", "ok"], ["-k", "ok"]).code == 0


def test_explorations_join_their_coverage(faulty):
    def shard(number, reached, never, met, seed=0):
        exploration = Exploration(seed, 10, len(reached), 9, 1, never, {"g": met}, reached)
        return attrs.evolve(faulty, mode="explore", shard=(number, 2), exploration=exploration)

    first = shard(1, ("a", "b"), ("x", "y"), 40)
    run = merged([first, shard(2, ("b", "c"), ("y", "z"), 25)])
    assert run.exploration == Exploration(0, 20, 3, 9, 2, ("y",), {"g": 25}, ("a", "b", "c"))
    assert len({trace.name for trace in run.traces}) == 2 * len(faulty.traces)
    assert [group.id for group in run.groups] == [group.id for group in faulty.groups]
    assert all(run.history(finding) for finding in run.findings)
    with pytest.raises(InputError, match="--seed 5"):
        merged([first, shard(2, (), (), 1, seed=5)])


def test_merging_on_a_machine_that_has_only_the_reports(tmp_path, monkeypatch):
    (matrix := tmp_path / "matrix").mkdir()
    monkeypatch.chdir(matrix)
    folder = parrot(matrix, good=[saying("x")], bad=[saying("x", "y")])
    codes = [
        loopwalk("run", folder, "--shard", f"{n}/2", "--json", tmp_path / f"{n}.json").code for n in (1, 2)
    ]
    assert sorted(codes) == [0, 1]
    monkeypatch.chdir(tmp_path)
    moved = shutil.move(folder, tmp_path / "moved" / "parrot")
    shutil.rmtree(matrix)

    missing = loopwalk("merge", "1.json")
    assert (missing.code, "shard 2/2 is missing" in missing.err) == (2, True)
    lost = loopwalk("merge", "1.json", "2.json", "--json", "all.json")
    assert (lost.code, "Give --target" in lost.err) == (1, True)
    finding = next(
        finding for finding in read_json("all.json")["findings"] if finding["oracle"] == "expectation"
    )
    assert loopwalk("run", moved, finding["repro"]).code == 1

    Path(moved, "held").mkdir()
    Path(moved, "held", "a.toml").write_text(f'group = "{finding["group"]}"\nreason = "known"\nissue = "7"')
    assert loopwalk("merge", "1.json", "2.json", "--target", moved).code == 0
    assert loopwalk("merge", "1.json", "2.json", "--target", moved, "--no-baseline").code == 1
    assert "the run is of parrot" in loopwalk("merge", "1.json", "2.json", "--target", "git").err
