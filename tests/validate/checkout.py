"""A throwaway repository, and the command line run inside it."""

import contextlib
import io
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import pytest
import tomlkit

from loopwalk.cli.main import main

LOOPWALK = [sys.executable, "-P", "-m", "loopwalk"]


class Ran(NamedTuple):
    code: int
    out: str
    err: str
    report: dict[str, Any]

    @property
    def last(self) -> str:
        return self.out.splitlines()[-1]

    @property
    def statuses(self) -> dict[str, str]:
        return {result["name"]: result["status"] for result in self.report["results"]}

    def result(self, name: str) -> dict[str, Any]:
        (found,) = [result for result in self.report["results"] if result["name"] == name]
        return found

    def lines(self, name: str) -> list[str]:
        return [
            line for result in self.report["results"] if result["name"] == name for line in result["lines"]
        ]


def check(name: str, script: str = "true", **keys: object) -> dict[str, object]:
    return {"name": name, "run": ["sh", "-c", script], **keys}


class Checkout:
    def __init__(self, root: Path) -> None:
        self.root = root

    def git(self, *args: str) -> str:
        done = subprocess.run(["git", *args], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def commit(self, files: dict[str, str] | None = None) -> str:
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message=Work")
        return self.git("rev-parse", "HEAD")

    def configure(self, *checks: dict[str, object], guard: dict[str, object] | None = None, **keys: object):
        settings = {"validate": {"checks": list(checks), **keys}, "guard": guard or {}}
        self.write({"loopwalk.toml": tomlkit.dumps(settings)})

    def start(self, *checks: dict[str, object], files: dict[str, str] | None = None, **keys: Any) -> str:
        """Commit settings and files to the main line, then branch off. Returns the base."""
        self.configure(*(checks or [check("tests")]), **keys)
        base = self.commit({"app.py": "one\n", **(files or {})})
        self.git("switch", "--quiet", "--create", "feature")
        return base

    def beside(self, name: str, *command: str) -> "Checkout":
        """A clone or worktree, made by a git command that takes its folder last."""
        self.git(*command, str(self.root.parent / name))
        return Checkout(self.root.parent / name)

    def cli(self, *args: str) -> Ran:
        out, err = io.StringIO(), io.StringIO()
        with (
            contextlib.chdir(self.root),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
            mock.patch.object(sys, "argv", ["loopwalk", *args]),
            pytest.raises(SystemExit) as exit,
        ):
            main()
        return Ran(exit.value.code, out.getvalue(), err.getvalue(), {})

    def validate(self, *args: str) -> Ran:
        report = self.root.parent / "report.json"
        report.unlink(missing_ok=True)
        ran = self.cli("validate", "--json", str(report), *args)
        return ran._replace(report=json.loads(report.read_text())) if report.exists() else ran

    @property
    def certificate(self) -> Path:
        return Path(self.git("rev-parse", "--absolute-git-dir"), "loopwalk", "certificate.json")


def new_checkout(folder: Path, monkeypatch: pytest.MonkeyPatch) -> Checkout:
    """Checks may leave notes in $NOTES, which is outside the repository."""
    for name in list(os.environ):
        if name.startswith(("GIT_", "CLAUDE_", "GEMINI_", "PYTEST_")):
            monkeypatch.delenv(name)
    (folder / "gitconfig").write_text("[user]\nname = Ada\nemail = ada@example.invalid\n[gc]\nauto = 0\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(folder / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(folder))
    monkeypatch.setenv("LOOPWALK_CACHE_DIR", str(folder / "cache"))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("NOTES", str(folder))
    checkout = Checkout(folder.resolve() / "the project")
    checkout.root.mkdir()
    checkout.git("init", "--quiet", "--template=", "--initial-branch=main")
    return checkout
