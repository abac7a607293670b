"""A small engine with planted faults, for testing the harness.

folder = planted.target(tmp_path, "miscounts")
run = planted.run(folder, "tasks")
"""

import json
import py_compile
import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from loopwalk.model.run import Run
from loopwalk.model.target import TargetSpec
from loopwalk.properties.registry import load_plugins
from loopwalk.runner.bench import Bench
from loopwalk.runner.run import Options, run_scenarios

SOURCE = Path(__file__).parent / "target"
FAMILIES = load_plugins(None, TargetSpec()).schedule.families


class Fault(NamedTuple):
    oracle: str
    scenario: str | None  # the one that shows it; None if it takes steps that no scenario has
    family: str | None = None  # the perturbation that it needs


FAULTS = {
    "miscounts": Fault("agreement", "tasks"),
    "rename-reopens": Fault("agreement", None),  # it takes three writes: add, done, rename
    "null-place": Fault("arguments", "tasks", "arguments"),
    "drops-comments": Fault("collateral", "tasks", "canaries"),
    "drops-notes": Fault("collateral", "tasks"),
    "conflict": Fault("contract-conflict", "settings"),
    "crash": Fault("crash", "tasks"),
    "crash-in-envelope": Fault("crash", "tasks"),
    "random-answer": Fault("determinism", "settings"),
    "random-file": Fault("determinism", "tasks"),
    "crlf-blind": Fault("equivalence", "tasks", "twins"),
    "padded-id": Fault("equivalence", "tasks", "spellings"),
    "odd-exit": Fault("exit-contract", "settings"),
    "error-exit-zero": Fault("exit-contract", "settings"),
    "hang": Fault("exit-contract", "settings"),
    "wrong-next": Fault("expectation", "tasks"),
    "ignores-errors": Fault("fault-safety", "settings", "faults"),
    "needs-empty-folder": Fault("fresh-checkout", "settings", "clones"),
    "removes-next": Fault("frame", "tasks", "frame"),
    "reopen-does-nothing": Fault("honest-outcome", "tasks"),
    "refusal-writes": Fault("honest-outcome", "tasks"),
    "dry-run-writes": Fault("honest-outcome", "tasks"),
    "absent-id-writes": Fault("honest-outcome", "tasks", "values"),
    "claims-falsely": Fault("honest-outcome", None),  # it takes a second `init`
    "torn-write": Fault("interrupt-safety", "settings", "kills"),
    "stale-lock": Fault("interrupt-safety", "tasks", "kills"),
    "keeps-latest": Fault("inverse", "tasks"),
    "broken-json": Fault("json-contract", "settings"),
    "plain-error": Fault("json-contract", "tasks"),
    "daemon": Fault("left-running", "settings"),
    "no-lock": Fault("lost-update", "settings", "races"),
    "counter-falls": Fault("monotonic-progress", "tasks"),
    "read-writes": Fault("read-only-idempotence", "tasks"),
    "finds-no-capitals": Fault("reads", "tasks", "reads"),
    "lowers-values": Fault("round-trip", "settings"),
    "cuts-at-pipe": Fault("round-trip", "tasks", "mixed-values"),
    "bad-route": Fault("routing-validity", "tasks"),
    "leaves-a-gap": Fault("sequences", "tasks", "sequences"),
    "quiet-damage": Fault("silent-damage", None),  # it takes a damaged list
    "soft-error": Fault("soft-error-exit-zero", "tasks"),
    "stray-file": Fault("stray-write", "tasks"),
    "expands-variables": Fault("substitution", "settings", "odd-values"),
    "resets-mode": Fault("surroundings", "tasks", "surroundings"),
    "prose": Fault("untyped-success", "settings"),
    "nan": Fault("value-hygiene", "tasks"),
    "over-100": Fault("value-hygiene", "tasks"),
    "stores-undefined": Fault("value-hygiene", "tasks"),
    "outside-path": Fault("value-hygiene", "tasks"),  # a smell
    "ticks-twice": Fault("write-idempotence", "tasks"),
    "ticks-again-later": Fault("write-idempotence", "tasks", "old-writes"),
}
# What a later release may change. Only a comparison shows these.
CHANGES = {
    "renames-key",
    "drops-old-settings",  # it reads the old key, and loses it at the first write
    "format-2",  # it refuses older state until `migrate` has run
    "migration-loses-colour",
    "migrates-again",
    "migrates-in-place",
    "reshapes-get",
    "remarks-on-finished",  # it takes three writes: add, done, rename
    "no-find",
}


def target(tmp_path: Path, *faults: str, more: str = "") -> Path:
    """A new target folder under `tmp_path`, with those faults on. `more` is added to its target.toml."""
    folder = tmp_path / "planted"
    if folder.exists():
        folder = Path(tempfile.mkdtemp(prefix="planted-", dir=tmp_path))
    shutil.copytree(SOURCE, folder, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)
    manifest = folder / "target.toml"
    # Python would compile a script again for each call, which is a quarter of the call's time.
    py_compile.compile(SOURCE / "todo.py", folder / "todo.pyc", "todo.py", doraise=True)
    text = manifest.read_text().replace('"python3"', json.dumps(sys.executable))
    text = text.replace("{target}/todo.py", "{target}/todo.pyc")
    if "hang" in faults:
        text = text.replace("timeout = 30", "timeout = 2")
    manifest.write_text(f"{text}\n{more}")
    switch(folder, *faults)
    return folder


def switch(folder: Path, *faults: str) -> None:
    """Leave only these faults on, as a new release of the engine would."""
    if unknown := set(faults) - FAULTS.keys() - CHANGES:
        raise ValueError(f"no such fault: {', '.join(sorted(unknown))}")
    manifest, setting = folder / "target.toml", f'PLANTED_FAULTS = "{" ".join(faults)}"'
    lines = manifest.read_text().split("\n")
    manifest.write_text("\n".join(setting if line.startswith("PLANTED_FAULTS") else line for line in lines))


def scenario(folder: Path, name: str, *steps: str | dict[str, Any]) -> str:
    """Add a scenario, and give its path. A string is a call that may be refused, such as "done 1"."""
    tables = [{"run": step.split(), "outcome": "any"} if isinstance(step, str) else step for step in steps]
    path = folder / f"{name}.json"
    path.write_text(json.dumps({"steps": tables}))
    return str(path)


def run(
    folder: Path, *scenarios: str, perturb: Iterable[str] = (), plugins: Iterable[Any] = (), **options: Any
) -> Run:
    """Walk the named scenarios, or all. `options` are those of Options; by default one job and no cache."""
    bench = Bench.open(str(folder), more=plugins)
    chosen = Options(tuple(perturb), **{"jobs": 1, "cache": False, **options})
    return run_scenarios(bench, bench.scenarios(scenarios), chosen)


def walk_script(tmp_path, script, declarations, *steps, perturb=()):
    """Walk a tool that is a few lines of shell."""
    (tmp_path / "tool.sh").write_text(script)
    (tmp_path / "target.toml").write_text(f'command = ["sh", "{{target}}/tool.sh"]\n{declarations}')
    return run(tmp_path, scenario(tmp_path, "short", *steps), perturb=perturb)
