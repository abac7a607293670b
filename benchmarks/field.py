"""How many publicly reported bugs does loopwalk find, given only a tool and a few ordinary commands?

    python benchmarks/field.py OUT [TOOL...] [--calls 3000] [--seed 1] [--score-only]

Each tool in benchmarks/tools gets `init --discover` and `explore`, and its target is not edited. A bug is
found if a finding has its signs, and its repro replays as fixed on the release with the fix, if any.
A smell counts only among the first five. Whether the other groups are real takes reading them.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import tomlkit
from lab import ENV, LOOPWALK

from loopwalk.judge.repro import repro_of
from loopwalk.model.finding import Finding, Severity
from loopwalk.model.run import Run
from loopwalk.runner.bench import Bench
from loopwalk.store.record import load_run
from loopwalk.triage.replay import Answer, replay

TOOLS = Path(__file__).absolute().with_name("tools")
SIGNS = tomllib.loads((TOOLS / "signs.toml").read_text())
SMELLS_READ = 5


def loopwalk(folder: Path, log_name: str, *words: object) -> None:
    with (folder / f"{log_name}.log").open("w") as log:
        argv = [LOOPWALK, *map(str, words)]
        ended = subprocess.run(argv, cwd=folder, env=ENV, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    if ended.returncode > 1:
        sys.exit(f"{folder.name}: {words[0]} ended with status {ended.returncode}; see {log.name}")


def learn(name: str, tool: dict[str, Any], folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    pins = [word for pin in tool.get("with", ()) for word in ("--with", pin)]
    package, commands = f"{tool['package']}@{tool['release']}", TOOLS / name / "commands.txt"
    given = ["--package", package, *pins, "--discover", "-c", commands]
    loopwalk(folder, "init", "init", tool["program"], *given, "-o", "target")


def search(name: str, tool: dict[str, Any], folder: Path, arguments: argparse.Namespace) -> None:
    learn(name, tool, folder)
    budget = ["--calls", arguments.calls, "--seed", arguments.seed]
    loopwalk(folder, "explore", "explore", "target", *budget, "--json", "run.json", "--out", "found")


def later_target(tool: dict[str, Any], folder: Path) -> Path:
    """A later release may need other pins."""
    later = shutil.copytree(folder / "target", folder / "later", dirs_exist_ok=True)
    data = tomlkit.parse((later / "target.toml").read_text()).unwrap()
    if pins := tool.get("with_on_later_releases"):
        data["engine"]["with"] = pins
    (later / "target.toml").write_text(tomlkit.dumps(data))
    return later


def worth_reading(run: Run) -> list[Finding]:
    smells = [group for group in run.groups if group.example.severity is Severity.SMELL]
    groups = [group for group in run.groups if group not in smells[SMELLS_READ:]]
    return [finding for group in groups for finding in group.findings]


def has_signs(finding: Finding, signs: list[str]) -> bool:
    parts = (finding.oracle, finding.title, *finding.inputs, *finding.argv, finding.expected, finding.seen)
    return all(re.search(sign, " ".join(parts)) for sign in signs)


def score(name: str, tool: dict[str, Any], folder: Path) -> list[dict[str, Any]]:
    """The bugs that were found."""
    run, found = load_run(folder / "run.json"), []
    violations = sum(group.example.severity is Severity.VIOLATION for group in run.groups)
    print(f"{name} {tool['release']}: {violations} violation groups in {run.totals.calls} calls")
    for bug in tool["bugs"]:
        said = "MISSED"
        for finding in (one for one in worth_reading(run) if has_signs(one, SIGNS[name][bug["id"]])):
            repro, release = repro_of(finding, run.history(finding)), bug["passes_on"]
            answer = (
                replay(Bench.open(f"{later_target(tool, folder)}@{release}"), repro).answer
                if release
                else None
            )
            if answer is Answer.COULD_NOT_TELL:
                said = f"UNCONFIRMED, as its replay on {release} could not tell: {finding.title}"
            elif answer is not Answer.STILL_FAILS:
                said = f"found as a {finding.severity}: {finding.title}"
                said += f" ({answer.value} on {release})" if answer else ""
                found.append(bug)
                break
        print(f"  {bug['id']}: {said}", flush=True)
    return found


def chosen(doc: str) -> tuple[argparse.Namespace, dict[str, Any]]:
    """The command line, and each tool that it names."""
    parser = argparse.ArgumentParser(description=doc, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, help="a folder for the targets and the reports")
    parser.add_argument("tools", nargs="*", default=list(SIGNS))
    parser.add_argument("--calls", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--score-only", action="store_true", help="read the reports that OUT already has")
    arguments = parser.parse_args()
    tools = {name: json.loads((TOOLS / name / "tool.json").read_text()) for name in arguments.tools}
    return arguments, tools


def main() -> None:
    arguments, tools = chosen(__doc__)
    folders = {name: arguments.out.absolute() / name for name in tools}
    if not arguments.score_only:
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda name: search(name, tools[name], folders[name], arguments), tools))
    found = [bug for name, tool in tools.items() for bug in score(name, tool, folders[name])]
    total, several = (
        sum(len(tool["bugs"]) for tool in tools.values()),
        sum(bug["writes"] > 1 for bug in found),
    )
    print(f"{len(found)} of {total} found, {several} of them with two or more writes")


if __name__ == "__main__":
    main()
