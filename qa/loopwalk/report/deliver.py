"""Writing the reports of a run or a comparison to where they were asked for."""

import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

import attrs

from loopwalk.errors import HarnessError, InputError
from loopwalk.model.release_comparison import Comparison, Outcome
from loopwalk.report.markdown import as_markdown
from loopwalk.report.summary import summarize
from loopwalk.report.terminal import show
from loopwalk.storage import write_atomic
from loopwalk.store.comparison import comparison_data
from loopwalk.store.record import as_data, json_text
from loopwalk.text import Warn, warn_on_stderr

STDOUT = (Path("-"), Path("/dev/stdout"))
_STEP_SUMMARY_BYTES = 1_000_000  # GitHub drops a larger one whole

Renderers = Mapping[str, Callable[[], str]]


@attrs.frozen
class Outputs:
    """Where each report goes. Making one raises InputError if a path could not be written."""

    json: Path | None = None
    html: Path | None = None
    junit: Path | None = None
    markdown: Path | None = None

    def __attrs_post_init__(self) -> None:
        errors = []
        taken: dict[str, str] = {}
        for name, path in self.paths.items():
            real = "-" if path in STDOUT else os.path.realpath(path)
            if taken.setdefault(real, name) != name and real != os.devnull:
                errors.append(f"--{name} {path}: --{taken[real]} goes there too. Give each its own file.")
            elif problem := _unwritable(path):
                errors.append(f"--{name} {path}: {problem}. Choose another path.")
        if errors:
            raise InputError(*errors)

    @property
    def paths(self) -> dict[str, Path]:
        return {name: path for name, path in attrs.asdict(self).items() if path is not None}

    @property
    def takes_stdout(self) -> bool:
        return any(path in STDOUT for path in self.paths.values())

    def write(self, renderers: Renderers, warn: Warn = warn_on_stderr) -> bool:
        """One that fails does not stop the others. True if all were written."""
        written = True
        for name, path in self.paths.items():
            try:
                if path in STDOUT:
                    show(renderers[name](), sys.stdout)
                else:
                    write_atomic(path, renderers[name]())
            except HarnessError as error:
                warn(str(error))
                written = False
        return written


def _unwritable(path: Path) -> str:
    try:
        if path in STDOUT or path.is_char_device() or path.is_fifo():
            return ""
        real = Path(os.path.realpath(path))
        if real.is_dir():
            return "this is a folder"
        folder = next(parent for parent in real.parents if parent.exists())
        if not folder.is_dir():
            return f"{folder} is not a folder"
        # Permission bits do not tell of a read-only disk, or of what root may do.
        trial = folder / f".loopwalk-{os.urandom(6).hex()}.tmp"
        trial.touch(exist_ok=False)
        trial.unlink()
    except OSError as error:
        return f"cannot write there: {error.strerror}"
    return ""


def renderers(outcome: Outcome, *, full: bool = False) -> Renderers:
    """By format. The code for a page or for JUnit is imported only if one is asked for."""

    def html() -> str:
        from loopwalk.report.page import as_html

        return as_html(outcome)

    def junit() -> str:
        from loopwalk.report.junit import as_junit

        return as_junit(outcome)

    return {
        "json": lambda: json_text(
            comparison_data(outcome) if isinstance(outcome, Comparison) else as_data(outcome)
        ),
        "html": html,
        "junit": junit,
        "markdown": lambda: as_markdown(summarize(outcome, full=full)),
    }


def add_to_step_summary(markdown: Callable[[], str], warn: Warn = warn_on_stderr) -> None:
    """GitHub Actions names a file that all commands of a step append to."""
    if not (name := os.environ.get("GITHUB_STEP_SUMMARY")):
        return
    try:
        with open(name, "ab") as stream:
            text = markdown().encode() + b"\n"
            if stream.tell() + len(text) > _STEP_SUMMARY_BYTES:
                text = text.partition(b"\n### ")[0] + b"\nThe rest is too long for a job summary.\n\n"
            stream.write(text)
    except OSError as error:
        warn(f"GITHUB_STEP_SUMMARY: cannot write {name}: {error.strerror}")
