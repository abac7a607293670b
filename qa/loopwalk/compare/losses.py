"""Finding content that a write had no business with, and that is gone after it."""

import difflib
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from loopwalk.compare.layout import Layout, Line, in_sections, parse_error, within
from loopwalk.formats.data import FRONT_MATTER, sections
from loopwalk.model.commands import Region
from loopwalk.model.globs import matches
from loopwalk.model.result import Loss
from loopwalk.model.selectors import fill
from loopwalk.state.world import Canary, Difference, Entry
from loopwalk.target.grammar import Match

_MOST = 12  # of each sort, for one file


class Losses:
    """Content that moved to another changed file is not lost."""

    def __init__(
        self, layout: Layout, match: Match, changed: Sequence[Difference], canaries: Sequence[Canary]
    ) -> None:
        self._layout, self._args, self._canaries = layout, match.args, canaries
        canonical = {slot: layout.canonical(match.name, slot, value) for slot, value in match.args.items()}
        self._spellings = [match.args, canonical]
        self._declared = match.command.owns is not None
        self._owns = match.command.owns or Region()
        self._texts = [_unix(new.text) for _, _, new in changed if new and new.text]
        self._lines = {
            _key(line)
            for name, _, new in (changed if self._declared else ())
            for line in layout.substance(name, new)
        }

    def of(self, name: str, old: Entry, new: Entry | None) -> tuple[Loss, ...]:
        owned = matches([fill(glob, args) for glob in self._owns.files for args in self._spellings], name)
        # With no word from the target, a command that deletes a file is taken to mean it.
        if old.text is None or owned or self._layout.declared(name).derived or not (new or self._declared):
            return ()
        before, after = _unix(old.text), _unix((new.text or "") if new else "")
        # Lines cannot be matched when only one side parses, which is a finding of its own.
        parses_alike = not new or bool(parse_error(name, old.content)) == bool(parse_error(name, new.content))
        planted = [canary for canary in self._canaries if canary.text in before]
        changed = sorted(set(after.split("\n")) - set(before.split("\n")))
        # A line that holds a whole canary is that one's line, and not what another became.
        fresh = [line for line in changed if not any(canary.text in line for canary in planted)]
        canaries = self._lost_canaries(name, before, planted, fresh)
        lines = self._lost_lines(name, old, new, planted) if self._declared and parses_alike else ()
        return (*canaries, *islice(lines, _MOST))

    def _lost_canaries(
        self, name: str, before: str, planted: list[Canary], fresh: list[str]
    ) -> Iterator[Loss]:
        reported = set()
        for canary in planted:
            if canary.mutation in reported or any(canary.text in text for text in self._texts):
                continue
            number = before.count("\n", 0, before.index(canary.text))
            line = Line(before.split("\n")[number], sections(name, before)[number])
            became = _nearest(line.text, fresh)
            # A remark on a line may go when the whole line does, if the line may be the command's to remove.
            removable = self._owned(line) or (not self._declared and self._names_argument(line))
            whole_line_went = not became and "\n" not in canary.text and removable
            if any(in_sections(self._owns, line, args) for args in self._spellings) or whole_line_went:
                continue
            reported.add(canary.mutation)
            reflowed = "\n" in canary.text and any(
                canary.text.partition("\n")[0] in text for text in self._texts
            )
            yield Loss(
                canary.text,
                "rewritten" if became or reflowed else "dropped",
                became,
                canary.mutation,
                canary.promised,
                _is_key(line),
            )

    def _lost_lines(self, name: str, old: Entry, new: Entry | None, planted: list[Canary]) -> Iterator[Loss]:
        before = self._layout.substance(name, old)
        known = {line.text for line in before}
        fresh = [line.text for line in self._layout.substance(name, new) if line.text not in known]
        for line in before:
            if _key(line) in self._lines or not any(map(str.isalnum, line.text)):
                continue
            if any(canary.text in line.text or line.text.strip() in canary.text for canary in planted):
                continue
            if not self._owned(line):
                became = _nearest(line.text, fresh)
                yield Loss(line.text, "rewritten" if became else "dropped", became, is_key=_is_key(line))
            elif remnant := self._remnant(line.text, fresh):
                yield Loss(line.text, "remnant", remnant)

    def _owned(self, line: Line) -> bool:
        return any(within(self._owns, line, args) for args in self._spellings)

    def _names_argument(self, line: Line) -> bool:
        values = (re.escape(value) for args in self._spellings for value in args.values() if value)
        return any(re.search(rf"(?<!\w){value}(?!\w)", line.text) for value in values)

    def _remnant(self, text: str, fresh: list[str]) -> str:
        """The tail of a line whose head was cut off, left standing as a line of its own."""
        given = "\n".join(self._args.values())
        tails = (line.strip() for line in fresh if any(map(str.isalpha, line)))
        return next((tail for tail in tails if text.strip().endswith(f" {tail}") and tail not in given), "")


def _is_key(line: Line) -> bool:
    return line.headings == FRONT_MATTER and not line.text.lstrip().startswith("#")


def _unix(text: str) -> str:
    return text.replace("\r\n", "\n")


def _key(line: Line) -> str:
    return "".join(line.text.split())


def _nearest(text: str, candidates: list[str]) -> str:
    near = difflib.get_close_matches(text[:400], [line[:400] for line in candidates[:200]], n=1, cutoff=0.6)
    return near[0] if near else ""
