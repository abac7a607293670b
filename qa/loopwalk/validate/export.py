"""A clean copy of the base to run things in. The checkout, its index and its stash are not touched."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import attrs

from loopwalk.process.git import git
from loopwalk.validate.change import Change
from loopwalk.validate.index import borrow_objects

_INJECTED = Path(__file__).with_name("injected")


@attrs.frozen
class Export:
    root: Path
    checkout: Path
    hooks: Path  # on PYTHONPATH: makes Python import from `root` what it would from `checkout`

    def moved(self, text: str) -> str:
        """`text` with paths into the checkout aimed at the export."""
        return os.pathsep.join(map(self._moved_path, text.split(os.pathsep)))

    def command(self, argv: Iterable[str]) -> list[str]:
        return [self.moved(word) for word in argv]

    def environment(self, extra: dict[str, str] | None = None) -> dict[str, str]:
        inherited = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
        env = {name: self.moved(value) for name, value in {**inherited, **(extra or {})}.items()}
        env["PYTHONPATH"] = self.python_path(env.get("PYTHONPATH"))
        # `uv run` would otherwise point the shared environment's editable install at the export.
        return {**env, "UV_NO_SYNC": "1"}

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
        export = Export(
            folder / "tree" / (change.repo.root.name or "root"), change.repo.root, folder / "hooks"
        )
        _check_out(change, export.root)
        for path in overlay:
            _lay_over(change, export.root, path)
        for path in share:
            source, link = export.checkout / path, export.root / path
            inside = link.parent.is_dir() and link.parent.resolve().is_relative_to(export.root)
            if source.exists() and inside and not os.path.lexists(link):
                link.symlink_to(source)
        _write_hooks(change, export)
        yield export


def _check_out(change: Change, root: Path) -> None:
    """A real repository, or a check that calls git would fail there and seem to fail already."""
    repo = change.repo
    assert change.base.commit
    root.mkdir(parents=True)
    git(root, "init", "--quiet", "--template=", f"--object-format={change.base.hashing}")
    borrow_objects(repo, root / ".git")
    if (repo.common_dir / "shallow").exists():
        shutil.copy(repo.common_dir / "shallow", root / ".git")
    (root / ".git" / "HEAD").write_text(f"{change.base.commit}\n")
    # Not `git archive`: it drops what is marked export-ignore, which tests often are.
    git(root, "read-tree", "--reset", "-u", "HEAD", env=repo.without_filters())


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
