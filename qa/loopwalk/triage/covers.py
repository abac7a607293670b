"""What a hold covers: the commands, the kinds of input and the kinds of file on which its defect was seen."""

import re
import shlex
from collections.abc import Collection, Iterable
from itertools import takewhile

import attrs

from loopwalk.model.convert import described
from loopwalk.model.file_kinds import declared_kind, kind_of
from loopwalk.model.finding import EXPECTATION, Finding
from loopwalk.model.masks import MASKED, Masker
from loopwalk.model.selectors import slots_in
from loopwalk.model.target import TargetSpec
from loopwalk.text import printable

# Times, ids that are made anew in each run, and paths of this machine, for a target with no mask for them.
_VARYING = re.compile(
    r"""(?<![\w/.@])/(?!@)[^\s'"/]+/[^\s'":\\]*"""
    r"|\d{4}-\d\d-\d\d(?:[T ][\d:.]+)?|(?=[a-f-]*\d)[0-9a-f][0-9a-f-]{6,}|\d{5,}"
)


@attrs.frozen
class Cover:
    command: str = described("The command that showed it.", "")
    words: str = described("What that command starts with, if not its name.", "")
    inputs: tuple[str, ...] = described("The kinds of input that it took. With none, a plain call.", ())
    files: tuple[str, ...] = described("Examples of the kinds of file that it is about.", ())
    scenario: str = described("For an expectation: the scenario that has it.", "")
    seen: str = described("For an expectation: the wrong answer.", "")

    def __str__(self) -> str:
        what = f"`{self.command}`" if self.command else "a step"
        if self.seen:
            return f"{what} giving {self.seen}" + (f" in {self.scenario}" if self.scenario else "")
        inputs = f"with {' and '.join(self.inputs)} input" if self.inputs else "on a plain call"
        return f"{what} {inputs}" + (f" on {', '.join(self.files)}" if self.files else "")


@attrs.frozen
class Scope:
    """Reads covers under a target as it is today, which may not be the one that they were made under."""

    spec: TargetSpec
    scenarios: Collection[str] = ()  # those that exist

    def cover_of(self, finding: Finding) -> Cover:
        words, expected = self._words(finding.command), finding.oracle == EXPECTATION
        return Cover(
            printable(finding.command),
            printable(words) if words != finding.command else "",
            tuple(map(printable, finding.inputs)),
            tuple(map(printable, finding.files)),
            finding.scenario if expected and finding.scenario in self.scenarios else "",
            _VARYING.sub(MASKED, printable(finding.seen)) if expected else "",
        )

    def extended(self, covers: Iterable[Cover], findings: Iterable[Finding]) -> tuple[Cover, ...]:
        """With one more for each finding that none of them covers."""
        found = list(covers)
        for finding in sorted(findings, key=lambda one: (len(one.inputs), one.command, one.inputs)):
            if not any(self.covers(cover, finding) for cover in found):
                found.append(self.cover_of(finding))
        return tuple(found)

    def covers(self, cover: Cover, finding: Finding) -> bool:
        """What a plain call shows is covered on awkward input too."""
        return (
            self.same_command(cover, finding)
            and set(cover.inputs) <= set(map(printable, finding.inputs))
            and self._same_files(cover, finding)
            and (cover.scenario == finding.scenario or cover.scenario not in self.scenarios)
            and (not cover.seen or self.steady(cover.seen) == self.steady(printable(finding.seen)))
        )

    def same_command(self, cover: Cover, finding: Finding) -> bool:
        if cover.command == printable(finding.command):
            return True
        if cover.command in self.spec.commands:
            return False
        # It was renamed or removed since, or it is declared now and was not then.
        old, new = (cover.words or cover.command).split(), self._words(finding.command).split()
        return bool(old and new) and all(one == other for one, other in zip(old, new, strict=False))

    def steady(self, text: str) -> str:
        return Masker.of(self.spec).text(_VARYING.sub(MASKED, text))

    def _same_files(self, cover: Cover, finding: Finding) -> bool:
        """Files of no declared kind were told apart by the id alone."""
        if not any(declared_kind(self.spec, path) for path in cover.files):
            return True
        kinds = ({kind_of(self.spec, path) for path in one.files} for one in (cover, finding))
        return next(kinds) == next(kinds)

    def _words(self, command: str) -> str:
        run = self.spec.command_of(command).run
        words = takewhile(lambda word: not slots_in(word.replace("...}", "}")), shlex.split(run or ""))
        return command if run is None else " ".join(words)
