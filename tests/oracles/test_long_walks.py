"""Judging a step must not cost a look at every step before it."""

import attrs
import pytest

import planted
from loopwalk import PASS, oracle
from loopwalk.judge.judge import Judge
from loopwalk.model.trace import Branch
from loopwalk.runner.bench import Bench

TARGET = """\
command = ["sh", "-c", 'echo "$1" > value.txt']
commands.set = { run = "set {text}", effect = "write", repeatable = "always" }
"""


@pytest.fixture
def walked(tmp_path):
    def walked(values):
        (tmp_path / "target.toml").write_text(TARGET)
        steps = ({"run": ["set", value], "probes": []} for value in values)
        [trace] = planted.run(tmp_path, planted.scenario(tmp_path, "long", *steps)).traces
        return Bench.open(str(tmp_path)), trace

    return walked


class Counted(tuple):
    looks = 0

    def __getitem__(self, index):
        self.looks += 1
        return super().__getitem__(index)


@pytest.mark.parametrize("times", [1, 2])
def test_twice_the_steps_take_twice_the_looks(walked, times):
    bench, trace = walked(str(number // times) for number in range(120))
    half, whole = Counted(trace.steps[:60]), Counted(trace.steps)
    bench.judge.traces(attrs.evolve(trace, steps=steps) for steps in (half, whole))
    assert 0 < whole.looks <= 2.05 * half.looks


def test_what_is_gathered_comes_from_earlier_steps_of_the_same_walk(walked):
    bench, trace = walked("abcx")
    first, second, third, aside = trace.steps
    second = attrs.evolve(second, branches=(Branch("aside", (aside, third)),))
    seen = []

    def values(record):
        return record.result.args.values()

    @oracle("gathers", "Notes what came before")
    def gathers(scene):
        seen.append("".join(sorted(scene.gathered(values))))
        yield PASS

    Judge(bench.engine.spec, [gathers], bench.plugins.schedule).traces(
        [attrs.evolve(trace, steps=(first, second, third))] * 2
    )
    assert seen == ["", "a", "a", "ax", "ab"] * 2
