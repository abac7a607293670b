"""Running a command in a scratch folder, and measuring what it and its children cost."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

LOOPWALK = str(Path(sys.executable).with_name("loopwalk"))
# An installed loopwalk has its bytecode, so a checkout may keep its own too.
ENV = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


class Cost(NamedTuple):
    seconds: float
    memory: int  # the peak of its largest process, in the system's unit
    printed: str


class Row(NamedTuple):
    measure: str
    figure: str
    bar: str = ""
    holds: bool = True


class Lab(NamedTuple):
    folder: Path
    rounds: int
    cpu: bool
    target: str
    scale: int

    def once(self, *argv: object) -> Cost:
        with TemporaryFile("w+") as out, TemporaryFile("w+") as err:
            started = time.perf_counter()
            process = subprocess.Popen(list(map(str, argv)), cwd=self.folder, env=ENV, stdout=out, stderr=err)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = usage.ru_utime + usage.ru_stime if self.cpu else time.perf_counter() - started
            process.returncode = os.waitstatus_to_exitcode(status)
            out.seek(0)
            err.seek(0)
            if process.returncode:
                sys.exit(f"{argv[0]} ended with status {process.returncode}:\n{out.read()}{err.read()}")
            return Cost(seconds, usage.ru_maxrss, out.read())

    def best(self, *argvs: tuple[object, ...], times: int = 1) -> list[Cost]:
        """They take turns, so that a busy moment hits all alike."""
        rounds = [[self.once(*argv) for argv in argvs] for _ in range(self.rounds * times)]
        return [min(costs) for costs in zip(*rounds, strict=True)]

    def install_target(self) -> None:
        """So that no install is timed."""
        opening = "import sys; from loopwalk.runner.bench import Bench; Bench.open(sys.argv[1]).scenarios()"
        self.once(sys.executable, "-c", opening, self.target)

    def walk(
        self, name: str, program: list[str], scenarios: list[list[list[str]]], more: str = ""
    ) -> tuple[object, ...]:
        """Write a target, and give the command that walks it."""
        (folder := self.folder / name).mkdir()
        (folder / "target.toml").write_text(f"command = {json.dumps(program)}\n{more}")
        for number, calls in enumerate(scenarios):
            tables = (f"[[steps]]\nrun = {json.dumps(argv)}\n" for argv in calls)
            (folder / f"s{number}.toml").write_text("".join(tables))
        return LOOPWALK, "run", folder, "--no-cache", "--jobs", 1
