"""A clean copy of the base to run things in. The checkout, its index and its stash are not touched."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import attrs

from loopwalk.process.git import git, plain_environment
from loopwalk.validate.base import hashing_of
from loopwalk.validate.change import Change
from loopwalk.validate.index import borrow_objects
from loopwalk.validate.repo import Repo, fields, find_repo, submodules_in

_INJECTED = Path(__file__).with_name("injected")


@attrs.frozen
class Export:
    root: Path
    checkout: Path
    hooks: Path  # on PYTHONPATH: makes Python import from `root` what it would from `checkout`
    shared: tuple[str, ...]
    lacking: tuple[str, ...]  # what a real checkout of the base would have, in words for the summary

    def moved(self, text: str) -> str:
        """`text` with paths into the checkout aimed at the export."""
        return os.pathsep.join(map(self._moved_path, text.split(os.pathsep)))

    def command(self, argv: Iterable[str]) -> list[str]:
        return [self.moved(word) for word in argv]

    def environment(self, extra: dict[str, str] | None = None) -> dict[str, str]:
        inherited = {
            name: moved
            for name, value in plain_environment().items()
            if (moved := self.moved(value)) != value and name != "PWD"
        }
        env = inherited | {name: self.moved(value) for name, value in (extra or {}).items()}
        env["PYTHONPATH"] = self.python_path(env.get("PYTHONPATH", os.environ.get("PYTHONPATH")))
        # `uv run` would otherwise point the shared environment's editable install at the export.
        return {**env, "UV_NO_SYNC": "1"}

    def places(self, cwd: Path) -> dict[str, str]:
        """How a log from here spells paths, and what stands for each in a log from the checkout."""
        real = [(self.checkout / name, name) for name in self.shared]
        relative = {os.path.relpath(path, cwd): os.path.relpath(self.root / name, cwd) for path, name in real}
        return {
            **relative,
            **{str(path): name for path, name in real},
            f"{self.root}/": "",
            str(self.root): ".",
        }

    def python_path(self, rest: str | None) -> str:
        return os.pathsep.join(filter(None, [str(self.hooks), rest]))

    def _moved_path(self, path: str) -> str:
        if not (path + "/").startswith(f"{self.checkout}/"):
            return path
        there = self.root / os.path.relpath(path, self.checkout)
        # A shared folder is reached through a link; its real path is the better one.
        return str(there) if there.exists() and there.resolve().is_relative_to(self.root) else path


@contextmanager
def exported(change: Change, share: Iterable[str], overlay: Iterable[str] = ()) -> Iterator[Export]:
    """The base, with the change's version of each `overlay` path laid over it."""
    with TemporaryDirectory(prefix="loopwalk-base-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        root = folder / "tree" / (change.repo.root.name or "root")
        assert change.base.commit
        lacking = tuple(_check_out(change.repo, change.base.commit, root))
        for path in overlay:
            _lay_over(change, root, path)
        shared = tuple(os.path.normpath(path) for path in share if _link(change.repo.root / path, root, path))
        export = Export(root, change.repo.root, folder / "hooks", shared, lacking)
        _write_hooks(change, export)
        yield export


def _link(source: Path, root: Path, path: str) -> bool:
    link = root / path
    inside = link.parent.is_dir() and link.parent.resolve().is_relative_to(root)
    if wanted := source.exists() and inside and not os.path.lexists(link):
        link.symlink_to(source)
    return wanted


def _check_out(repo: Repo, commit: str, root: Path) -> Iterator[str]:
    """A real repository, or a check that calls git would fail there. Yields what it could not put in."""
    root.mkdir(parents=True, exist_ok=True)
    git(root, "init", "--quiet", "--template=", f"--object-format={hashing_of(commit)}")
    borrow_objects(repo, root / ".git")
    if (repo.common_dir / "shallow").exists():
        shutil.copy(repo.common_dir / "shallow", root / ".git")
    refs = git(repo.root, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags", "refs/remotes")
    (root / ".git" / "packed-refs").write_bytes(refs)
    (root / ".git" / "HEAD").write_text(f"{commit}\n")
    # Run by the real repository, since only that can fetch what a partial clone lacks.
    # Not `git archive`: it drops what is marked export-ignore, which tests often are.
    there = {"GIT_DIR": str(repo.git_dir), "GIT_WORK_TREE": str(root), "GIT_INDEX_FILE": f"{root}/.git/index"}
    whole = ("-c", "core.sparseCheckout=false", "-c", "submodule.recurse=false")
    git(root, *whole, "read-tree", "--reset", "-u", commit, env=there | repo.without_filters())
    if drivers := repo.filters():
        paths = git(root, "ls-files", "-z")
        found = fields(git(root, "check-attr", "-z", "--stdin", "filter", env=there, stdin=paths))
        for path, driver in zip(found[::3], found[2::3], strict=True):
            if driver in drivers:
                yield f"{path} needs the git filter {driver!r}, which is not run on the base"
    for path, pinned in submodules_in(repo, commit).items():
        inner = find_repo(repo.root / path) if (repo.root / path / ".git").exists() else None
        if inner and inner.ask("cat-file", "-t", pinned) == "commit":
            yield from _check_out(inner, pinned, root / path)
        else:
            yield f"the base's commit of the submodule {path} is not here; fetch it"


def _lay_over(change: Change, root: Path, path: str) -> None:
    for parent in reversed(Path(path).parents[:-1]):
        # A link in the base must not carry the write out of the export.
        if (root / parent).is_symlink() or (root / parent).is_file():
            (root / parent).unlink()
    source, copy = change.repo.root / path, root / path
    if copy.is_dir() and not copy.is_symlink():
        shutil.rmtree(copy)
    copy.unlink(missing_ok=True)
    if change.exists(path) and (source.is_symlink() or source.is_file()):
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, copy, follow_symlinks=False)


def _write_hooks(change: Change, export: Export) -> None:
    export.hooks.mkdir()
    shutil.copy(_INJECTED / "redirect.py", export.hooks / "sitecustomize.py")
    shutil.copy(_INJECTED / "outcomes.py", export.hooks / "loopwalk_outcomes.py")
    absent = [path for path in change.files if not os.path.lexists(export.root / path)]
    places = {"checkout": str(export.checkout), "export": str(export.root), "absent": absent}
    (export.hooks / "places.json").write_text(json.dumps(places))
