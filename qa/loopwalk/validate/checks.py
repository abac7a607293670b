"""Choosing checks by path, running one, and sorting its failure."""

from contextlib import ExitStack

import attrs

from loopwalk.text import counted
from loopwalk.validate.change import Change
from loopwalk.validate.config import Check, Config
from loopwalk.validate.export import Export, exported
from loopwalk.validate.failures import failing_lines
from loopwalk.validate.gaps import gaps
from loopwalk.validate.ignored import CannotCopy, copy_ignored, ignored_files
from loopwalk.validate.index import everything_staged
from loopwalk.validate.launcher import CommandRun, Launcher
from loopwalk.validate.matching import Failures
from loopwalk.validate.results import Result, Status, listed
from loopwalk.validate.scope import FileClass, matching


def chosen_by_code(check: Check, change: Change) -> bool:
    return bool(matching(check.paths, change.of_kind(FileClass.CODE, FileClass.CI)))


def chosen_by_docs(check: Check, change: Change) -> bool:
    """Only a glob that is about docs, like `docs/**`, answers to them. `**` does not."""
    about_docs = tuple(
        glob
        for glob in check.paths
        if glob.startswith("!")
        or any(
            change.scope.kind(name) == FileClass.DOCS
            for name in _examples(glob.removeprefix("./").strip("/"))
        )
    )
    return bool(matching(about_docs, change.of_kind(FileClass.DOCS)))


def _examples(glob: str) -> tuple[str, str]:
    return glob, f"{glob}/file"


@attrs.frozen
class CheckRunner:
    change: Change
    config: Config
    launcher: Launcher

    def run(self, check: Check) -> Result:
        first = self._attempt(check, check.name)
        result = Result(
            "check",
            check.name,
            Status.PASS,
            seconds=round(first.seconds, 2),
            log=str(first.log),
            tolerate=check.tolerate,
        )
        if first.passed and first.left_running:
            strays = counted(first.left_running, "process", "processes")
            return attrs.evolve(result, detail=f"ended {strays} that it left running")
        if first.passed:
            return result
        if first.missing and check.optional:
            return attrs.evolve(result, status=Status.SKIP, detail=f"optional, and {first.ending}", log=None)
        if first.unstarted:
            return attrs.evolve(result, status=Status.FAIL, detail=first.ending, log=None)
        lines = listed(failing_lines(first.log), most=30)
        failed = attrs.evolve(result, status=Status.FAIL, detail=first.ending, lines=lines)
        return self._sort(check, first, failed) if check.tolerate else failed

    def _attempt(self, check: Check, label: str) -> CommandRun:
        repo, env = self.change.repo, dict(check.env)
        with ExitStack() as stack:
            if check.temporary_index:
                env |= stack.enter_context(everything_staged(repo, self.change.scope))
            return self.launcher.run(label, check.run, repo.root / check.cwd, env, check.timeout)

    def _sort(self, check: Check, first: CommandRun, failed: Result) -> Result:
        if "flaky" in check.tolerate and self._attempt(check, f"{check.name}.again").passed:
            detail = f"flaky: {first.ending}, then passed when run again"
            return attrs.evolve(failed, status=Status.WARN, detail=detail, sorted_as="flaky")
        if "already-failing" not in check.tolerate:
            again = "; it failed again" if "flaky" in check.tolerate else ""
            return attrs.evolve(failed, detail=first.ending + again)
        return self._sort_by_base(check, first, failed)

    def _sort_by_base(self, check: Check, first: CommandRun, failed: Result) -> Result:
        change, share = self.change, self.config.share
        if change.base.doubt or not change.base.commit:
            return _unexcused(failed, "the base is in doubt" if change.base.doubt else "there is no base")
        with exported(change, share) as export:
            if refusal := self._refusal(check, first, failed, export):
                return refusal
        # The base may have failed for lack of these. With them alone, it might run what the change built.
        if ignored := ignored_files(change, share):
            with exported(change, share) as export:
                try:
                    copy_ignored(change, ignored, export.root)
                except CannotCopy as why:
                    return _unexcused(failed, str(why))
                if refusal := self._refusal(check, first, failed, export):
                    return refusal
        detail = f"already failing: {first.ending} on the base too"
        return attrs.evolve(failed, status=Status.WARN, detail=detail, sorted_as="already-failing")

    def _refusal(self, check: Check, first: CommandRun, failed: Result, export: Export) -> Result | None:
        """The result, unless the check fails in this export as it did in the checkout."""
        argv, env = export.command(check.run), export.environment(check.env)
        on_base = self.launcher.run(f"{check.name}.base", argv, export.root / check.cwd, env, check.timeout)
        brought = attrs.evolve(failed, sorted_as="brought")
        if on_base.passed:
            return attrs.evolve(brought, detail=f"{first.ending}; it passes on the base")
        if not on_base.finished or on_base.ending != first.ending:
            return attrs.evolve(
                failed, detail=f"{first.ending}; on the base it ends otherwise: {on_base.ending}"
            )
        if gap := next(gaps(self.change, check, export), None):
            return _unexcused(failed, gap)
        now = Failures(first.log, {f"{export.checkout}/": "", str(export.checkout): "."})
        if now.unclear:
            return _unexcused(failed, now.unclear)
        if new := now.absent_from(Failures(on_base.log, export.places(export.root / check.cwd))):
            return attrs.evolve(
                brought, detail="fails on the base too, but not with these", lines=listed(new)
            )
        return None


def _unexcused(failed: Result, why: str) -> Result:
    return attrs.evolve(failed, detail=f"{failed.detail}; not excused as already failing: {why}")
