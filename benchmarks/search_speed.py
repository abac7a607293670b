"""The rows of speed.py that measure `explore`, all in CPU time."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from lab import LOOPWALK, Lab, Row

MAY_FIND = ("sh", "-c", '"$@"; [ $? -le 1 ]', "sh")  # the tools have defects, so the status is 1
WARM_CALLS = 2000
PYTHON_TOOLS = {"sqlite-utils": "3.35", "topydo": "0.14"}
NOTES = Path(__file__).with_name("notes.sh").absolute()
NOTES_COMMANDS = ("init", "add 'Buy milk'", "add 'Call the vet'", "list", "show $ID", "remove $ID1", "list")
NOTES_CALLS = 3000
NOTES_LOOP = f"""
import subprocess, sys, tempfile
with tempfile.TemporaryDirectory() as folder:
    setup = [["init"], ["add", "Buy milk"]]
    cycle = [["add", "Call the vet"], ["list"], ["show", "2"], ["remove", "2"], ["list"]]
    for argv in (setup + cycle * {NOTES_CALLS})[:{NOTES_CALLS}]:
        subprocess.run([sys.argv[1], *argv], cwd=folder, capture_output=True, check=True)
"""


def warm_target(lab: Lab) -> Iterator[Row]:
    lab.install_target()
    yield from _warm_against_real(lab, lab.target, lab.target, 4)


def warm_python(lab: Lab) -> Iterator[Row]:
    """With the targets that `init` writes."""
    for tool, release in PYTHON_TOOLS.items():
        commands = Path(__file__).absolute().with_name("tools") / tool / "commands.txt"
        lab.once(LOOPWALK, "init", tool, "--package", f"pypi:{tool}@{release}", "-c", commands, "--out", tool)
        yield from _warm_against_real(lab, f"{tool} {release}", f"./{tool}", 3)


def _warm_against_real(lab: Lab, name: str, target: str, bar: int) -> Iterator[Row]:
    def explored(*flags: str) -> tuple[float, dict]:
        out = f"found-{name}{''.join(flags)}"  # each starts from an empty corpus
        explore = (
            LOOPWALK,
            "explore",
            target,
            "--calls",
            WARM_CALLS,
            "--seed",
            1,
            "--no-baseline",
            "--out",
            out,
        )
        cost = lab._replace(cpu=True).once(*MAY_FIND, *explore, *flags, "--json", "-")
        return cost.seconds, json.loads(cost.printed)

    (fast, warm), (slow, real) = explored(), explored("--no-warm")
    made, unwarmed = warm["totals"], real["totals"]
    ratio = (slow / unwarmed["calls"]) / (fast / made["calls"])
    figure = (
        f"{ratio:.1f}x ({slow:.0f} s for {unwarmed['calls']:,} calls, "
        f"{fast:.0f} s for {made['calls']:,} of which {made['warm_calls']:,} were warm)"
    )
    yield Row(
        f"less CPU time in `explore` on {name}, against `--no-warm`", figure, f"at least {bar}x", ratio >= bar
    )
    ours, theirs = ({finding["group"] for finding in run["findings"]} for run in (warm, real))
    figure = f"{len(ours & theirs)} of {len(theirs)}, and {len(ours - theirs)} others"
    holds = 10 * len(ours & theirs) >= 9 * len(theirs)
    yield Row("the groups of `--no-warm` that it found", figure, "at least nine tenths", holds)
    yield Row("the engine's share of CPU time with `--no-warm`", f"{unwarmed['engine_cpu'] / slow:.0%}")


def fast_tool(lab: Lab) -> Iterator[Row]:
    """With the target that `init` writes, and the CPU time of all processes from their first import."""
    lab = lab._replace(cpu=True)
    (lab.folder / "commands").write_text("".join(f"{NOTES} {command}\n" for command in NOTES_COMMANDS))
    lab.once(LOOPWALK, "init", NOTES, "--commands", "commands")
    explore = (LOOPWALK, "explore", "qa", "--calls", NOTES_CALLS, "--seed", 1, "--json", "-")
    bare, ours = lab.best((sys.executable, "-c", NOTES_LOOP, NOTES), (*MAY_FIND, *explore))
    theirs, rate = NOTES_CALLS / bare.seconds, json.loads(ours.printed)["totals"]["calls"] / ours.seconds
    figure = f"{rate / theirs:.0%} ({rate:.0f} against {theirs:.0f})"
    measure = "calls for each CPU second in `explore` on a shell script, against a bare loop"
    yield Row(measure, figure, "at least a third", 3 * rate >= theirs)
