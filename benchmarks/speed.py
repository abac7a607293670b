"""Measure loopwalk's speed as ratios in one run.

    .venv/bin/python benchmarks/speed.py [ROW...] [--rounds 3] [--cpu] [--target gsd]

Exits 1 if a row misses its bar. prysk is timed beside `steps` if it is on PATH.
"""

import argparse
import json
import os
import random
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from lab import LOOPWALK, Lab, Row
from search_speed import fast_tool, warm_python, warm_target

STEPS = 1000
# All sides of the suite's ratios run this, each in a new process.
WALK = """
import json, sys
from loopwalk.runner import cache
from loopwalk.runner.bench import Bench
from loopwalk.runner.run import Options, run_scenarios
from pathlib import Path
cache.results_folder = lambda: Path(sys.argv[2])  # an empty result cache, beside the installed engines
bench, options = Bench.open(sys.argv[1]), json.loads(sys.argv[3])
if not options.pop("scratch", True):  # calls then share no compiled code either
    env = bench.engine.spec.env
    for name in [name for name in env if "{cache}" in env[name]]:
        del env[name]
run = run_scenarios(bench, bench.scenarios(), Options(**options))
said = sorted((found.scenario, found.step, found.fingerprint, found.severity) for found in run.findings)
print(json.dumps({"calls": run.totals.calls, "findings": said, "verdict": run.verdict}))
"""
BARE_LOOP = f"""
import subprocess, sys
for number in range({STEPS}):
    subprocess.run([sys.argv[1], "call", str(number)], capture_output=True)
"""
LEDGER = """
import sys
from pathlib import Path
from loopwalk.ledger import stamped_draft
from loopwalk.ledger.comment import Comment
from loopwalk.ledger.scan import scan
from loopwalk.stamp import harness_stamp
latest, suite = None, harness_stamp()
for number in range(1, int(sys.argv[2]) + 1):
    text = stamped_draft("outcome", "qa", "", {"run": number}, suite).compose(latest, None, 60_000)
    Path(sys.argv[1], f"{number}.md").write_text(text)
    [latest] = scan([Comment(number, text)]).records
"""


def suite(lab: Lab) -> Iterator[Row]:
    def walked(**options: object) -> tuple[float, dict]:
        cost = lab.once(sys.executable, "-c", WALK, lab.target, lab.folder / "results", json.dumps(options))
        return cost.seconds, json.loads(cost.printed)

    lab.install_target()
    first = walked(jobs=2)
    again = min((walked(jobs=2) for _ in range(lab.rounds)), key=lambda timed: timed[0])
    serial = {"jobs": 1, "share": False, "cache": False}
    alone, warm = walked(**serial, scratch=False), walked(**serial)
    for measure, (slow, before), (fast, after), bar in (
        ("empty cache, against one process with nothing shared", alone, first, 3),
        ("against the same with the engine's {cache} folder", warm, first, None),
        ("again, against the first run", first, again, 15),
    ):
        figure = (
            f"{slow / fast:.1f}x ({slow:.1f} s to {fast:.1f} s, {before['calls']} calls to {after['calls']})"
        )
        verdict = (f"at least {bar}x", slow / fast >= bar) if bar else ()
        yield Row(f"{lab.target} suite, {measure}", figure, *verdict)
    plain = alone[1]
    same = all(run[key] == plain[key] for _, run in (first, again, warm) for key in ("findings", "verdict"))
    figure = f"{'the same' if same else 'different'} ({len(plain['findings'])})"
    yield Row("findings, against an uncached run on one job", figure, "the same", same)


def steps(lab: Lab) -> Iterator[Row]:
    true = shutil.which("true") or "true"
    argvs = [(sys.executable, "-c", BARE_LOOP, true), lab.walk("trivial", [true], [_calls(STEPS)])]
    if prysk := shutil.which("prysk"):
        (lab.folder / "steps.t").write_text("".join(f"  $ {true} {number}\n" for number in range(STEPS)))
        argvs.append((prysk, "steps.t"))
    bare, *others = lab.best(*argvs)
    ours, *theirs = ((cost.seconds - bare.seconds) / STEPS * 1000 for cost in others)
    figure = f"{ours:+.1f} ms a step (the loop takes {bare.seconds / STEPS * 1000:.1f})"
    yield Row(f"{STEPS:,} steps, against a bare subprocess.run loop", figure, "at most +5 ms", ours <= 5)
    yield Row("the same in prysk", f"{theirs[0]:+.1f} ms a step" if theirs else "not on PATH")


def containment(lab: Lab) -> Iterator[Row]:
    """Each write is checked while the call waits, so the cost grows with their number."""
    count = STEPS // 2
    for writes, what in ((0, "only reads"), (1, "writes a file"), (20, "opens a file for writing 20 times")):
        program = ["sh", "-c", 'echo "$1" > f; ' * writes + "true"]
        free, contained = lab.best(
            *(
                lab.walk(f"{writes}-{setting}", program, [_calls(count)], f"contain = {setting}")
                for setting in ("false", "true")
            )
        )
        more, usual = (seconds / count * 1000 for seconds in (contained.seconds - free.seconds, free.seconds))
        figure = f"{more:+.2f} ms a call (a step takes {usual:.1f} without)"
        verdict = ("at most +2 ms", more <= 2) if writes <= 1 else ()
        yield Row(f"containing a call that {what}", figure, *verdict)


def start(lab: Lab) -> Iterator[Row]:
    bare, ours = lab.best((sys.executable, "-c", "pass"), (LOOPWALK, "--help"), times=5)
    ratio = ours.seconds / bare.seconds
    figure = f"{ratio:.1f}x ({ours.seconds * 1000:.0f} ms)"
    yield Row("loopwalk --help, against a bare Python start", figure, "at most 5x", ratio <= 5)


def _calls(count: int, first: int = 0) -> list[list[str]]:
    return [["call", str(first + number)] for number in range(count)]


def many_steps(lab: Lab, count: int) -> tuple[object, ...]:
    """Every other step writes, to one of ten files. The write is declared, so that oracles look back."""
    script = 'if [ "$0" = put ]; then echo "$1" > "f$2"; else ls; fi'
    declared = 'commands.put = { run = "put {text} {name}", effect = "write", repeatable = "always" }\n'
    declared += 'commands.list = { run = "list {text} {name}", effect = "read" }\n'
    calls = [["put" if number % 2 else "list", str(number), str(number % 20)] for number in range(count)]
    return lab.walk(f"steps-{count}", ["sh", "-c", script], [calls], declared)


def big_project(lab: Lab) -> Iterator[Row]:
    """The first step copies the files in. That, and their removal, count."""
    lab, modules = lab._replace(cpu=True), lab.folder / "node_modules"
    size = _write_packages(modules)
    plain = many_steps(lab, 200)[:-2]  # with the default number of jobs
    walks = {"not declared": "", "ignored": 'state.ignore = ["node_modules/"]\n'}
    for name, setting in walks.items():
        folder = shutil.copytree(lab.folder / "steps-200", lab.folder / name)
        for file, start in (
            ("target.toml", setting),
            ("s0.toml", f"[[steps]]\nexec = {json.dumps(['cp', '-r', str(modules), '.'])}\n"),
        ):
            (folder / file).write_text(start + (folder / file).read_text())
    small, bare, *large = lab.best(
        plain,
        ("sh", "-c", "cp -r node_modules copy && rm -r copy"),
        *((LOOPWALK, "run", name, "--no-cache") for name in walks),
    )
    for name, cost in zip(walks, large, strict=True):
        ratio, memory = cost.seconds / small.seconds, cost.memory * 1024 / 1e6
        yield Row(
            f"200 steps beside 30,000 files of {size / 1e6:.0f} MB, {name}, against none",
            f"{ratio:.1f}x the CPU time ({cost.seconds:.1f} s against {small.seconds:.1f}), {memory:.0f} MB",
            "at most 3x, 250 MB",
            ratio <= 3 and memory < 250,
        )
    ratios = " and ".join(f"{(cost.seconds - bare.seconds) / small.seconds:.1f}x" for cost in large)
    yield Row(f"the same, less the {bare.seconds:.1f} s that `cp -r` and `rm -r` take on those files", ratios)


def _write_packages(modules: Path) -> int:
    """1,000 packages, some inside others. Half of the files are under 2 KB. Gives the bytes written."""
    sizes, text, written = random.Random(1), Path(argparse.__file__).read_bytes() * 10, 0
    for number in range(1000):
        package = modules / (f"p{number - 1}/node_modules" if number % 5 == 4 else "") / f"p{number}"
        for index in range(30):
            (folder := package / ("", "lib", "lib/util", "dist")[index % 4]).mkdir(
                parents=True, exist_ok=True
            )
            file = folder / (f"m{index}.js" if index else "package.json")
            content = text[: int(sizes.lognormvariate(7.4, 1.5))] if index else b'{"name": "p%d"}' % number
            written += file.write_bytes(content)
    return written


def many_scenarios(lab: Lab, count: int) -> tuple[object, ...]:
    return lab.walk(f"scenarios-{count}", ["true"], [_calls(5, 5 * number) for number in range(count)])


def many_files(lab: Lab, count: int) -> tuple[object, ...]:
    scripts = [
        f"mkdir d; for n in $(seq {count}); do echo $n > d/$n; done",
        *(f"echo x >> d/{n}" for n in range(1, 11)),
    ]
    return lab.walk(f"files-{count}", ["sh", "-c"], [[[script] for script in scripts]])


def many_comments(lab: Lab, count: int) -> tuple[object, ...]:
    (folder := lab.folder / f"ledger-{count}").mkdir()
    lab.once(sys.executable, "-c", LEDGER, folder, count)
    return LOOPWALK, "ledger", "read", folder, "--json"


def tenfold(
    what: str, count: int, build: Callable[[Lab, int], tuple[object, ...]], lab: Lab
) -> Iterator[Row]:
    count *= lab.scale
    small, large = lab.best(build(lab, count), build(lab, 10 * count))
    longer, larger = large.seconds / small.seconds, large.memory / small.memory
    figure = f"{longer:.1f}x the time ({large.seconds:.1f} s), {larger:.1f}x the memory"
    yield Row(
        f"{10 * count:,} {what}, against {count:,}", figure, "at most 12x, 10x", longer <= 12 and larger <= 10
    )


ROWS = {
    "suite": suite,
    "warm": warm_target,
    "warm-python": warm_python,
    "fast-tool": fast_tool,
    "steps": steps,
    "containment": containment,
    "big-project": big_project,
    "help": start,
    "more-steps": partial(tenfold, "steps", 200, many_steps),
    "more-scenarios": partial(tenfold, "scenarios", 30, many_scenarios),
    "more-files": partial(tenfold, "workspace files", 500, many_files),
    "more-comments": partial(tenfold, "ledger comments", 500, many_comments),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)}; by default, all")
    parser.add_argument("--rounds", type=int, default=3, help="the best of this many counts")
    parser.add_argument(
        "--cpu", action="store_true", help="CPU time, for a busy machine; `suite` needs a quiet one"
    )
    parser.add_argument("--target", default="gsd", help="the target of `suite` and `warm`")
    parser.add_argument("--scale", type=int, default=1, help="multiplies the sizes of the `more-` rows")
    options = parser.parse_args()
    if unknown := set(options.rows) - ROWS.keys():
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    target = os.path.abspath(options.target) if os.path.exists(options.target) else options.target
    print("| Measure | Figure | Bar |\n|---|---|---|")
    missed = False
    for name in options.rows or ROWS:
        with TemporaryDirectory() as folder:
            for row in ROWS[name](Lab(Path(folder), options.rounds, options.cpu, target, options.scale)):
                print(
                    f"| {row.measure} | {row.figure} | {row.bar}{'' if row.holds else ': MISSED'} |",
                    flush=True,
                )
                missed |= not row.holds
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
