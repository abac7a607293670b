"""Running the tests that a change adds or edits on the base, where they ought to fail."""

import json
import os
import posixpath
import re
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import attrs

from loopwalk.documents.names import MANIFEST
from loopwalk.documents.read import read_document
from loopwalk.documents.slots import fill, slots_in
from loopwalk.documents.write import toml_lines
from loopwalk.errors import Exit, InputError
from loopwalk.text import counted
from loopwalk.validate.change import Change
from loopwalk.validate.config import Config, Template
from loopwalk.validate.export import Export, exported
from loopwalk.validate.failures import read_log
from loopwalk.validate.inventory import Item, changed_tests, is_pytest_file, scenarios_before_and_after
from loopwalk.validate.launcher import CommandRun, Launcher
from loopwalk.validate.results import Result, Status, listed
from loopwalk.validate.schedule import Task
from loopwalk.validate.scope import matching

# Whether each test failed on the base; None where it did not load or run.
Outcomes = dict[str, bool | None]
_SHELL_CANNOT_START = (126, 127)
_LOOPWALK = (sys.executable, "-P", "-m", "loopwalk")


@attrs.frozen
class Prover:
    change: Change
    config: Config
    launcher: Launcher

    def tasks(self) -> list[Task]:
        change, tasks, claimed = self.change, [], set()
        if not change.base.commit:
            return []
        for template in self.config.proofs:
            paths = matching(template.paths, change.files)
            claimed.update(paths)
            if files := self._edited(paths):
                tasks.append(Task(template.name, partial(self._by_template, template, files)))
        if "pytest" in self.config.prove:
            paths = [path for path in change.files if is_pytest_file(path) and path not in claimed]
            if tests := changed_tests(change, paths):
                tasks.append(Task("pytest", partial(self._by_pytest, tests)))
        if "scenarios" in self.config.prove:
            old, new = scenarios_before_and_after(change)
            known = {scenario.body for scenario in old}
            if files := [
                scenario.path
                for scenario in new
                if scenario.body not in known and scenario.path not in claimed
            ]:
                tasks.append(Task("scenarios", partial(self._by_walk, files)))
        return tasks

    def _edited(self, paths: list[str]) -> list[str]:
        before = set(self.change.old_texts(paths).values())
        return [path for path in paths if (text := self.change.new_text(path)) and text not in before]

    def _run(
        self, name: str, argv: Sequence[str], export: Export, env: dict[str, str] | None = None
    ) -> CommandRun:
        command, timeout = export.command(argv), self.config.proof_timeout
        return self.launcher.run(f"{name}.proof", command, export.root, export.environment(env), timeout)

    def _by_pytest(self, tests: list[Item]) -> Result:
        files = sorted({test.path for test in tests})
        overlay = {*matching(self.config.tests, self.change.files), *files}
        outcomes: Outcomes = dict.fromkeys(test.label for test in tests)
        with exported(self.change, self.config.share, sorted(overlay)) as export:
            (export.hooks / "wanted.json").write_text(json.dumps(list(outcomes)))
            noted = export.hooks / "outcomes.jsonl"
            noted.touch()
            pytest, env = _pytest_command(self.config, self.change.repo.root)
            options = ["-p", "loopwalk_outcomes", "--continue-on-collection-errors", "--maxfail=0"]
            attempt = self._run("pytest", [*pytest, *options, *map(_operand, files)], export, env)
            for label, outcome in map(json.loads, noted.read_text().splitlines()):
                outcomes[label] = outcomes[label] or outcome == "failed"
        return _verdict("pytest", "test", outcomes, [attempt])

    def _by_walk(self, files: list[str]) -> Result:
        overlay = [path for file in files for path in _scenario_inputs(self.change, file)]
        outcomes: Outcomes = {}
        attempts = []
        with exported(self.change, self.config.share, sorted(set(overlay))) as export:
            for folder in set(map(posixpath.dirname, files)):
                _aim_engine(export, export.root / folder / MANIFEST)
            for file in files:
                target, scenario = export.root / posixpath.dirname(file), export.root / file
                # An editable engine looks the same to the cache, whichever code it imports.
                argv = [*_LOOPWALK, "run", str(target), str(scenario), "--no-cache"]
                attempts.append(attempt := self._run("scenarios", argv, export))
                concluded = attempt.finished and attempt.code in (Exit.PASSED, Exit.FAILED)
                crashed = "Traceback (most recent call last)" in read_log(attempt.log)[:200]
                outcomes[file] = attempt.code == Exit.FAILED if concluded and not crashed else None
        return _verdict("scenarios", "scenario", outcomes, attempts)

    def _by_template(self, template: Template, files: list[str]) -> Result:
        overlay = {
            *matching(self.config.tests, self.change.files),
            *matching(template.paths, self.change.files),
        }
        one_by_one = any(slot in ("file", "dir") for word in template.run for slot in slots_in(word))
        outcomes: Outcomes = {}
        attempts = []
        with exported(self.change, self.config.share, sorted(overlay)) as export:
            for batch in [[file] for file in files] if one_by_one else [files]:
                argv = _filled(template.run, batch, [test.name for test in changed_tests(self.change, batch)])
                attempts.append(attempt := self._run(template.name, argv, export))
                loaded = attempt.passed or (
                    attempt.finished
                    and attempt.code not in _SHELL_CANNOT_START
                    and not (template.not_loaded and re.search(template.not_loaded, read_log(attempt.log)))
                )
                outcomes[", ".join(batch)] = not attempt.passed if loaded else None
        return _verdict(template.name, "test run", outcomes, attempts)


def _verdict(name: str, noun: str, outcomes: Outcomes, attempts: list[CommandRun]) -> Result:
    words = {False: "passed without the change", True: "failed there, as wanted", None: "did not load or run"}
    groups = {outcome: [test for test in outcomes if outcomes[test] is outcome] for outcome in words}
    status = Status.PASS if groups[True] else Status.SKIP
    if groups[False]:
        status = Status.WARN
    parts = [f"{counted(len(tests), noun)} {words[outcome]}" for outcome, tests in groups.items() if tests]
    parts += dict.fromkeys(attempt.ending for attempt in attempts if not attempt.finished)
    meaning = {False: "proves nothing", True: "proof", None: "says nothing"}
    lines = [f"{meaning[outcome]}: {test}" for outcome, tests in groups.items() for test in tests]
    seconds = round(sum(attempt.seconds for attempt in attempts), 2)
    return Result(
        "proof", f"{name} on the base", status, ", ".join(parts), listed(lines), seconds, str(attempts[0].log)
    )


def _pytest_command(config: Config, root: Path) -> tuple[Sequence[str], dict[str, str]]:
    """The project's own pytest: the one set, else the one a check starts, else the nearest."""
    if config.pytest:
        return config.pytest, {}
    for check in config.checks:
        for number, word in enumerate(check.run):
            if os.path.basename(word) in ("pytest", "py.test") and check.cwd == ".":
                return check.run[: number + 1], check.env
    nearest = [root / folder / "bin" / "pytest" for folder in (".venv", "venv")]
    found = next((str(path) for path in nearest if path.is_file()), shutil.which("pytest"))
    return [found] if found else [sys.executable, "-m", "pytest"], {}


def _scenario_inputs(change: Change, file: str) -> list[str]:
    """What belongs to the test, and not to the engine, which may live in the target's folder too."""
    folder = posixpath.dirname(file)
    places = ("parts", "held", "fixtures", f"../../fixtures/{posixpath.basename(folder)}")
    prefixes = tuple(posixpath.normpath(posixpath.join(folder, place)) + "/" for place in places)
    target = posixpath.join(folder, MANIFEST)
    # The base's target.toml names the base's engine, so it stays if there is one.
    new_target = [] if target in change.at_base else [target]
    return [file, *new_target, *(path for path in change.files if path.startswith(prefixes))]


def _aim_engine(export: Export, manifest: Path) -> None:
    """A walk builds its engine's environment from nothing, so the target itself must point at the base."""
    with suppress(InputError, AttributeError, TypeError):  # the walk will say what is wrong with the file
        target = read_document(manifest).data
        env = {name: export.moved(value) for name, value in target.get("env", {}).items()}
        env["PYTHONPATH"] = export.python_path(env.get("PYTHONPATH"))
        target |= {"env": env, "command": export.command(target.get("command", ()))}
        text = toml_lines(target)
        manifest.unlink()  # it may be a link
        manifest.write_text(text, encoding="utf-8")


def _filled(template: Sequence[str], files: list[str], names: list[str]) -> list[str]:
    values = {
        "file": _operand(files[0]),
        "dir": _operand(posixpath.dirname(files[0])),
        "names": "|".join(re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", name) for name in names) or ".*",
    }
    argv: list[str] = []
    for word in template:
        if word == "{files}":
            argv += map(_operand, files)
        else:
            argv.append(fill(word, values))
    return argv


def _operand(path: str) -> str:
    """No file's name may be taken for an option."""
    return f"./{path}"
