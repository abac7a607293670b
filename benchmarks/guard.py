"""Time a warm `guard turn-end` against `git status` and a bare Python start, in one run.

    .venv/bin/python benchmarks/guard.py [--files 20000] [--rounds 15]

Exits 1 if a case takes longer than 6 times `git status` plus one Python start.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

LOOPWALK = str(Path(sys.executable).with_name("loopwalk"))
ENV = {
    **{name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "PYTHON"))},
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
}
ALLOWED = 6


def timed(root: Path, *argv: str) -> tuple[float, str]:
    event = json.dumps({"session_id": "benchmark", "cwd": str(root)})
    started = time.perf_counter()
    done = subprocess.run(argv, cwd=root, env=ENV, input=event, capture_output=True, text=True, check=True)
    return time.perf_counter() - started, done.stdout


def build(root: Path, files: int) -> None:
    for number in range(files):
        path = root / f"src/package{number // 500}/part{number // 25}/module{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"VALUE = {number}\n" * 100)
    (root / "loopwalk.toml").write_text('[[validate.checks]]\nname = "nothing"\nrun = ["true"]\n')
    time.sleep(1.1)  # git reads again each file that is as new as its index, which would flatter us
    timed(root, "git", "init", "--quiet", "--initial-branch=main")
    timed(root, "git", "add", "--all")
    identity = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid")
    timed(root, "git", *identity, "-c", "gc.auto=0", "commit", "--quiet", "--message=Start")


def one_round(root: Path, number: int) -> dict[str, float]:
    def turn_end(blocks: bool) -> float:
        seconds, answer = timed(root, LOOPWALK, "guard", "turn-end")
        assert ('"block"' in answer) if blocks else not answer, answer
        return seconds

    times = {
        "git status": timed(root, "git", "status", "--porcelain")[0],
        "bare Python": timed(root, sys.executable, "-c", "pass")[0],
    }
    timed(root, LOOPWALK, "guard", "turn-start")
    times["turn-end, nothing changed"] = turn_end(blocks=False)
    timed(root, LOOPWALK, "guard", "turn-start")
    (root / "edited.py").write_text(f"ROUND = {number}\n")
    times["turn-end, blocks an edit"] = turn_end(blocks=True)
    timed(root, LOOPWALK, "validate")
    times["turn-end, certified edit"] = turn_end(blocks=False)
    return times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=20_000)
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    samples = defaultdict(list)
    with TemporaryDirectory() as folder:
        build(Path(folder), options.files)
        one_round(Path(folder), -1)
        for number in range(options.rounds):
            for name, seconds in one_round(Path(folder), number).items():
                samples[name].append(seconds)
    medians = {name: statistics.median(times) for name, times in samples.items()}
    status, python = medians["git status"], medians["bare Python"]
    ratios = {name: (seconds - python) / status for name, seconds in medians.items() if "turn-end" in name}
    print(f"{options.files:,} files, median of {options.rounds} rounds")
    for name, seconds in medians.items():
        ratio = f"  = Python + {ratios[name]:.1f} x git status" if name in ratios else ""
        print(f"{name:28}{seconds * 1000:6.0f} ms{ratio}")
    return int(max(ratios.values()) > ALLOWED)


if __name__ == "__main__":
    sys.exit(main())
