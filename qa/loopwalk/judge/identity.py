"""The ids of a finding, and telling one defect again after its target was edited."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from loopwalk.judge.oracle import Objection
from loopwalk.model.file_kinds import pattern_of, unnamed_kind
from loopwalk.model.finding import Finding
from loopwalk.model.target import TargetSpec

_CORE_TABLES = ("commands", "types", "mutations")
_MARKED = re.compile(r"\A\[([a-z_]+)\.(.*?)\](.*)", re.DOTALL)


class Identity(NamedTuple):
    fingerprint: str
    group: str
    aliases: tuple[str, ...]
    symptom: tuple[str, ...]


class Known(Protocol):
    """A held entry, or a finding of another run."""

    @property
    def group(self) -> str: ...
    @property
    def oracle(self) -> str: ...
    @property
    def symptom(self) -> tuple[str, ...] | None: ...
    @property
    def site(self) -> str: ...


def identity_of(spec: TargetSpec, oracle: str, objection: Objection, command: str) -> Identity:
    def ids(parts: Sequence[str]) -> tuple[str, str]:
        own = _digest(spec.name, oracle, objection.smell, parts, command)
        return own, _digest(spec.name, objection.joins or oracle, objection.smell, parts)

    cause, files = objection.cause, objection.files
    symptom = objection.key or (cause[:-1] if files else cause)
    kinds = [_joined(unnamed_kind(spec, path) for path in files)] if files and not objection.key else []
    own = ids([*symptom, *kinds, *filter(None, [objection.site])])
    # Format 1 made its ids from the cause, in which a file that had no kind yet was named by its pattern.
    former = [*ids(cause), *(ids([*cause[:-1], _joined(map(pattern_of, files))]) if files else ())]
    aliases = tuple(alias for alias in dict.fromkeys(former) if alias not in own)
    marked = [_with_name_marked(part, spec, command) for part in symptom]
    return Identity(*own, aliases, (*marked, *["smell"] * objection.smell))


def is_renamed(known: Known, finding: Finding, spec: TargetSpec) -> bool:
    """Whether it is the known defect, although the target or one of its declarations has another name now."""
    same_place = (known.oracle, known.site) == (finding.oracle, finding.site)
    return same_place and same_symptom(known.symptom, finding, spec)


def same_symptom(known: Sequence[str] | None, finding: Finding, spec: TargetSpec) -> bool:
    if known is None or finding.symptom is None or len(known) != len(finding.symptom):
        return False
    return all(_stands_for(old, new, spec) for old, new in zip(known, finding.symptom, strict=True))


def _with_name_marked(part: str, spec: TargetSpec, command: str) -> str:
    """`get $.value` becomes `[commands.get] $.value`, so that a later run can tell what was a name."""
    tables = (*_CORE_TABLES, *(table.name for table in spec.tables))
    declared = [*((table, name) for table in tables for name in getattr(spec, table)), ("commands", command)]
    fitting = [(table, name) for table, name in declared if f"{part} ".startswith(f"{name} ")]
    table, name = max(fitting, key=lambda declaration: len(declaration[1]), default=("", ""))
    return f"[{table}.{name}]{part.removeprefix(name)}" if name else part


def _stands_for(old: str, new: str, spec: TargetSpec) -> bool:
    """They differ in nothing but a name, and the old one is declared no longer."""
    before, now = _MARKED.fullmatch(old), _MARKED.fullmatch(new)
    if not before or not now:
        return _MARKED.sub(r"\2\3", old) == _MARKED.sub(r"\2\3", new)
    if before[2] + before[3] == now[2] + now[3]:
        return True
    return (before[1], before[3]) == (now[1], now[3]) and before[2] not in getattr(spec, before[1], {})


def _joined(kinds: Iterator[str]) -> str:
    return ", ".join(sorted(set(kinds)))


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]
