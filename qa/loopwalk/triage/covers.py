"""What a hold covers: the commands, the kinds of input and the kinds of file on which its defect was seen."""

import base64
import hashlib
import re
import shlex
import sys
from collections.abc import Collection, Iterable
from itertools import takewhile

import attrs

from loopwalk.documents.convert import described
from loopwalk.documents.slots import slots_in
from loopwalk.model.comparisons import leaves, show
from loopwalk.model.file_kinds import declared_kind, kind_of
from loopwalk.model.filters import as_text
from loopwalk.model.finding import Finding
from loopwalk.model.masks import MASKED, Masker
from loopwalk.model.references import DISTINCT_LENGTH, occurrences
from loopwalk.model.run import Run
from loopwalk.model.target import TargetSpec
from loopwalk.model.trace import StepRecord
from loopwalk.text import printable

_ANSWER_CHARS = 120
# Times, ids that are made anew in each run, and paths of this machine, for a target with no mask for them.
_VARYING = re.compile(
    r"""(?<![\w/.@])/(?!@)[^\s'"/]+/[^\s'":\\]*"""
    r"|\d{4}-\d\d-\d\d(?:[T ][\d:.]+)?|(?=[a-f-]*\d)(?=[\d-]*[a-f])[0-9a-f][0-9a-f-]{6,}|\d{9,}"
)


@attrs.frozen
class Cover:
    command: str = described("The command that showed it.", "")
    words: str = described("What that command starts with, if not its name.", "")
    inputs: tuple[str, ...] = described("The kinds of input that it took. With none, a plain call.", ())
    files: tuple[str, ...] = described("Examples of the kinds of file that it is about.", ())
    scenario: str = described("For an expectation: the scenario that has it.", "")
    nth: int = described("For an expectation that its scenario has several times: which of them.", 1)
    seen: str = described("For an expectation: the wrong answer.", "")

    def __str__(self) -> str:
        what = f"`{self.command}`" if self.command else "a step"
        if self.seen:
            return f"{what} giving {self.seen}" + (f" in {self.scenario}" if self.scenario else "")
        inputs = f"with {' and '.join(self.inputs)} input" if self.inputs else "on a plain call"
        return f"{what} {inputs}" + (f" on {', '.join(self.files)}" if self.files else "")


@attrs.frozen
class CoverMatcher:
    """Matches covers against a run's findings. The target may have been edited since they were written."""

    run: Run
    scenarios: Collection[str]  # those that exist

    @property
    def spec(self) -> TargetSpec:
        return self.run.declarations

    def cover_of(self, finding: Finding) -> Cover:
        words, expected = self._words(finding.command), finding.scripted
        return Cover(
            printable(finding.command),
            printable(words) if words != finding.command else "",
            tuple(map(printable, finding.inputs)),
            tuple(map(printable, finding.files)),
            finding.scenario if expected and finding.scenario in self.scenarios else "",
            self._nth(finding) if expected and finding.scenario in self.scenarios else 1,
            self._answer(finding) if expected else "",
        )

    def extended(self, covers: Iterable[Cover], findings: Iterable[Finding]) -> tuple[Cover, ...]:
        """With one more for each finding that none of them covers."""
        found = list(covers)
        for finding in sorted(
            findings, key=lambda finding: (len(finding.inputs), finding.command, finding.inputs)
        ):
            if not any(self.covers(cover, finding) for cover in found):
                found.append(self.cover_of(finding))
        return tuple(found)

    def covers(self, cover: Cover, finding: Finding) -> bool:
        """What a plain call shows is covered on edge-case input too."""
        return (
            self.same_command(cover, finding)
            and set(cover.inputs) <= set(map(printable, finding.inputs))
            and self._same_files(cover, finding)
            and (cover.scenario == finding.scenario or cover.scenario not in self.scenarios)
            and (cover.scenario != finding.scenario or cover.nth == self._nth(finding))
            and (not cover.seen or self.steady(cover.seen) == self.steady(self._answer(finding)))
        )

    def same_command(self, cover: Cover, finding: Finding) -> bool:
        if cover.command == printable(finding.command):
            return True
        if cover.command in self.spec.commands:
            return False
        # It was renamed or removed since, or it is declared now and was not then.
        old, new = (cover.words or cover.command).split(), self._words(finding.command).split()
        return bool(old and new) and all(was == now for was, now in zip(old, new, strict=False))

    def steady(self, text: str) -> str:
        return _VARYING.sub(MASKED, Masker.of(self.spec).text(text))

    def _answer(self, finding: Finding) -> str:
        """Without what differs from run to run. Of a long one, the start and a digest."""
        whole = (
            show(finding.evidence["seen"], sys.maxsize - 1) if "seen" in finding.evidence else finding.seen
        )
        captured = (capture.value for record in self.run.history(finding) for capture in record.captured)
        ids = {text for _, value in leaves(list(captured)) if len(text := as_text(value)) >= DISTINCT_LENGTH}
        text = printable(self.steady(occurrences(ids).sub(MASKED, whole)))
        digest = base64.b32encode(hashlib.sha256(text.encode()).digest()).decode()[:10]
        return text if len(text) <= _ANSWER_CHARS else f"{text[:_ANSWER_CHARS]}… {digest}"

    def _nth(self, finding: Finding) -> int:
        """The same call may be expected to give the same after two different writes."""

        def written(record: StepRecord) -> str:
            # `env` is left out, since stored entries were numbered without it. The group's id counts it.
            step = record.step
            return record.as_written(repr((step.run, step.stdin, step.cwd, step.expect, step.outcome)))

        history = self.run.history(finding)
        origins = list(
            dict.fromkeys(record.origin for record in history if written(record) == written(history[-1]))
        )
        return origins.index(history[-1].origin) + 1

    def _same_files(self, cover: Cover, finding: Finding) -> bool:
        """Files of no declared kind were told apart by the id alone."""
        if not any(declared_kind(self.spec, path) for path in cover.files):
            return True
        kinds = ({kind_of(self.spec, path) for path in paths} for paths in (cover.files, finding.files))
        return next(kinds) == next(kinds)

    def _words(self, command: str) -> str:
        run = self.spec.command_of(command).run
        words = takewhile(lambda word: not slots_in(word.replace("...}", "}")), shlex.split(run or ""))
        return command if run is None else " ".join(words)
