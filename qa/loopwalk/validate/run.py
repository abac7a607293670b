"""One validation, from measuring the change to writing the certificate."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import attrs

from loopwalk.documents.convert import ShapeError, structure, unstructure
from loopwalk.errors import InputError
from loopwalk.storage import locked
from loopwalk.validate import summary
from loopwalk.validate.base import Base, find_base
from loopwalk.validate.certificate import (
    Certificate,
    read_certificate,
    remove_certificate,
    settings_digest,
    write_certificate,
)
from loopwalk.validate.change import Change, read_change
from loopwalk.validate.checks import CheckRunner, chosen_by_code, chosen_by_docs
from loopwalk.validate.config import Config
from loopwalk.validate.launcher import INSIDE, Launcher
from loopwalk.validate.proofs import Prover
from loopwalk.validate.repo import Repo
from loopwalk.validate.results import Report, Result, Status, count, listed
from loopwalk.validate.rules import Rules
from loopwalk.validate.schedule import Task, run_tasks
from loopwalk.validate.scope import FileClass
from loopwalk.validate.tree import Tree, UnknownTree, differences, read_tree

_NOT_NEEDED = "not needed for this change"
_NO_CHECKS = """\
{root}: no checks are set, so nothing can vouch for this change. Add one to loopwalk.toml:

[[validate.checks]]
name = "tests"
run = ["make", "test"]
paths = ["**"]"""


@attrs.define
class Validation:
    repo: Repo
    config: Config
    say: Callable[[str], None]
    force: bool = False
    every_check: bool = False
    base: str | None = None
    _tree: Tree | None = attrs.field(init=False, default=None)

    def run(self) -> Report:
        with self._alone():
            base = find_base(self.repo, self.config.main, self.base)
            settings = settings_digest(self.repo.root)
            before, doubts = self._read_tree()
            self._tree = before
            change = read_change(self.repo, base, self.config.scope)
            self.say(summary.heading(change))
            earlier, kept = self._earlier_pass(before, settings, base)
            if before and earlier and earlier.fingerprint == before.fingerprint:
                return _report(change, kept, before, certified=True, reused=True)
            if change.of_kind(FileClass.CODE) and not (self.config.checks or self.config.rules):
                raise InputError(_NO_CHECKS.format(root=self.repo.root))
            # Gone before anything runs, so that a run which is stopped leaves none either.
            remove_certificate(self.repo)
            results = self._judge(change, kept if earlier else None)
            if base.doubt:
                results.append(Result("tree", "base", Status.WARN, f"every check was run: {base.doubt}"))
            obstacles = doubts or self._obstacles(change, before, renewing=earlier is not None)
            report = _report(change, results + obstacles, before, certified=not obstacles)
            if before and report.certified:
                write_certificate(self.repo, _certificate(report, before, settings))
            return report

    def allow_outputs(self, outputs: list[Path]) -> None:
        """Keep the certificate good when this run's own reports land in the checkout as untracked files."""
        certificate, before = read_certificate(self.repo), self._tree
        inside = [path.resolve() for path in outputs if path.resolve().is_relative_to(self.repo.root)]
        if not (inside and before and certificate and certificate.fingerprint == before.fingerprint):
            return
        if now := self._read_tree()[0]:
            ours = {
                name
                for name in self.repo.untracked(self.config.scope)
                if any((self.repo.root / name).is_relative_to(path) for path in inside)
            }
            if ours.issuperset(differences(before.files, now.files)):
                write_certificate(self.repo, certificate._replace(fingerprint=now.fingerprint, code=now.code))

    def _earlier_pass(
        self, tree: Tree | None, settings: str, base: Base
    ) -> tuple[Certificate | None, list[Result]]:
        """The certificate for this same code, whatever has become of the docs, and its results."""
        certificate = None if self.force or self.every_check or self.base else read_certificate(self.repo)
        if not (tree and certificate and (certificate.code, certificate.settings) == (tree.code, settings)):
            return None, []
        try:
            results = [structure(result, Result) for result in certificate.results]
        except ShapeError:
            return None, []
        relied_on_base = any(r.detail == _NOT_NEEDED or r.sorted_as == "already-failing" for r in results)
        return (None, []) if base.doubt and relied_on_base else (certificate, results)

    def _runs_everything(self, change: Change) -> bool:
        return self.every_check or bool(change.base.doubt)

    def _judge(self, change: Change, kept: list[Result] | None) -> list[Result]:
        """With `kept`, only docs changed since a pass, and what they cannot affect stands."""
        config = self.config
        standing = {result.name: result for result in kept or () if result.kind == "check"}
        chosen = [
            check
            for check in config.checks
            if (kept is None and self._runs_everything(change))
            or chosen_by_docs(check, change)
            or (kept is None and chosen_by_code(check, change))
        ]
        if kept is not None:
            self.say("Only docs changed since the last pass, whose results stand.")
        launcher = Launcher(self.repo, fresh_logs=kept is None)
        run_all = partial(run_tasks, jobs=config.jobs, launcher=launcher, ended=self._announce)
        runner = CheckRunner(change, config, launcher)
        ran = run_all([Task(check.name, partial(runner.run, check), check.after) for check in chosen])
        standing |= {result.name: result for result in ran}
        idle = partial(Result, "check", status=Status.SKIP, detail=_NOT_NEEDED)
        results = [standing.get(check.name) or idle(check.name) for check in config.checks]
        if kept is not None:
            results += [result for result in kept if result.kind == "proof"]
        elif not count(ran, Status.FAIL):  # a test that fails here too proves nothing by failing there
            results += run_all(Prover(change, config, launcher).tasks())
        results += Rules(change, config).results()
        code = change.of_kind(FileClass.CODE)
        if (
            code
            and not self._runs_everything(change)
            and not any(chosen_by_code(check, change) for check in config.checks)
        ):
            results.append(Result("tree", "coverage", Status.WARN, "no check's paths match", listed(code)))
        return results

    def _obstacles(self, change: Change, before: Tree | None, renewing: bool) -> list[Result]:
        """Why this run, even if all else passed, certifies nothing."""
        after, doubts = self._read_tree()
        if not (before and after):
            return doubts
        if after.fingerprint != before.fingerprint:
            why = (
                "files changed while the checks ran. Run again; if a check writes them, have git ignore them"
            )
            return [_obstacle(Status.FAIL, why, list(differences(before.files, after.files)))]
        if change.of_kind(FileClass.CODE) or renewing:
            return []
        if ci := change.of_kind(FileClass.CI):
            return [
                _obstacle(Status.WARN, "only CI files changed, and only a run of CI can vouch for them", ci)
            ]
        if self._runs_everything(change) and self.config.checks:
            return []
        return [
            _obstacle(Status.SKIP, "the change holds no code; --all checks and certifies the tree as it is")
        ]

    def _read_tree(self) -> tuple[Tree | None, list[Result]]:
        try:
            return read_tree(self.repo, self.config.scope), []
        except UnknownTree as error:
            return None, [_obstacle(Status.WARN, f"the state is unknown: {error}")]

    def _announce(self, result: Result) -> None:
        self.say(summary.progress(result))

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Two runs in one worktree would share logs and a certificate, so the later one waits."""
        if os.environ.get(INSIDE) == str(self.repo.git_dir):
            raise InputError("a check runs `loopwalk validate`, which would never end. Remove that check.")
        self.repo.state.mkdir(exist_ok=True)
        waiting = partial(self.say, "Waiting for another validation of this checkout.")
        with locked(self.repo.state / "validate.lock", waiting):
            yield


def _certificate(report: Report, tree: Tree, settings: str) -> Certificate:
    now = datetime.now(UTC).isoformat(timespec="seconds")
    results = unstructure(list(report.results))
    return Certificate(tree.fingerprint, tree.code, settings, now, report.base or "", results)


def _obstacle(status: Status, why: str, paths: list[str] | None = None) -> Result:
    return Result("tree", "certificate", status, why, listed(paths or []))


def _report(
    change: Change, results: list[Result], tree: Tree | None, certified: bool, reused: bool = False
) -> Report:
    passed = not count(results, Status.FAIL)
    return Report(
        verdict="pass" if passed else "fail",
        warnings=count(results, Status.WARN),
        certified=passed and certified,
        reused=reused,
        fingerprint=tree.fingerprint if tree else None,
        base=change.base.commit,
        base_label=change.base.label,
        changed=tuple(change.files),
        results=tuple(results),
    )
