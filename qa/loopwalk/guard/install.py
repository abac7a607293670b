"""Merging the hooks into an agent's settings, and taking exactly those out again."""

import copy
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs

from loopwalk.documents.convert import Place, spell
from loopwalk.documents.read import parse_document, read_text
from loopwalk.errors import InputError
from loopwalk.guard.comments import comments_in, with_comments_of, without_comments
from loopwalk.guard.hosts import Host
from loopwalk.guard.program import hook_program
from loopwalk.storage import write_atomic
from loopwalk.validate import stored
from loopwalk.validate.repo import Repo

# One plain command. A user's own chain of commands is theirs, even if it ends in ours.
_OURS = re.compile(r"(?=.*loopwalk)(?:'[^']*'|[^;&|'])* guard turn-(?:start|end)(?: \|\| exit 1)?")


@attrs.define
class AgentSettings:
    """One host's settings file. Reading it finds every error, before any file is written."""

    repo: Repo
    host: Host
    text: str | None
    data: dict[str, Any]

    @classmethod
    def read(cls, repo: Repo, host: Host) -> "AgentSettings":
        path = repo.root / host.file
        text = read_text(path) if path.exists() else None
        plain = without_comments(text or "") if host.comments else text or ""
        settings = cls(repo, host, text, parse_document(path, plain).data if plain.strip() else {})
        places = [
            *(("hooks", event) for event in host.events),
            *([("permissions", "ask")] if host.ask else []),
        ]
        for table, key in places:
            settings._expect((table,), settings.data.get(table, {}), dict)
            settings._expect((table, key), settings.data.get(table, {}).get(key, []), list)
        return settings

    @property
    def path(self) -> Path:
        return self.repo.root / self.host.file

    def install(self, program: str | None) -> bool:
        """Whether the file changed."""
        data = copy.deepcopy(self.data)
        program = program or hook_program(self.repo.root, self.host.root_in_shell)
        if self.host.flat:
            data.setdefault("version", 1)
        for event, name in zip(self.host.events, ("turn-start", "turn-end"), strict=True):
            # Python itself exits 2 when it cannot find a script, and to a host 2 means "block".
            self._put(data.setdefault("hooks", {}).setdefault(event, []), f"{program} guard {name} || exit 1")
        added = [rule for rule in self.host.ask if rule not in data.get("permissions", {}).get("ask", [])]
        if added:
            data.setdefault("permissions", {}).setdefault("ask", []).extend(added)
        if data == self.data:
            return False
        receipt = self._receipt() if self._installed() else None
        receipt = receipt or {"ask": [], "before": self.text}
        stored.save(self._receipt_path, {"ask": [*receipt["ask"], *added], "before": receipt.get("before")})
        write_atomic(self.path, self._styled(data))
        return True

    def uninstall(self) -> bool:
        """Whether the file changed. What the user had before, or has added since, stays."""
        receipt = self._receipt() or {"ask": []}
        data = copy.deepcopy(self.data)
        before = _parsed(receipt.get("before"))
        for event in self.host.events:
            _replace(data, ("hooks", event), _without_ours(data.get("hooks", {}).get(event, [])), before)
        if receipt["ask"]:
            rules = [
                rule for rule in data.get("permissions", {}).get("ask", []) if rule not in receipt["ask"]
            ]
            _replace(data, ("permissions", "ask"), rules, before)
        changed = data != self.data
        if changed:
            self._restore(data, receipt.get("before"))
        self._receipt_path.unlink(missing_ok=True)
        self.data = data
        return changed

    def _restore(self, data: dict[str, Any], before: str | None) -> None:
        bare = {key: value for key, value in data.items() if not (self.host.flat and key == "version")}
        comments = comments_in(self.text or "")
        if before is not None and _parsed(before) in (data, bare) and comments_in(before) == comments:
            write_atomic(self.path, before)
        elif bare or comments or self.path.is_symlink():
            write_atomic(self.path, self._styled(data))
        else:
            self.path.unlink()
            with suppress(OSError):
                self.path.parent.rmdir()

    def _put(self, entries: list[Any], command: str) -> None:
        """A hook that is there keeps its place and its timeout."""
        if ours := list(filter(_is_ours, _handlers(entries))):
            for handler in ours:
                handler["command"] = command
        else:
            handler = self.host.handler(command)
            entries.append(handler if self.host.flat else {"hooks": [handler]})

    def _installed(self) -> bool:
        hooks = self.data.get("hooks", {})
        return any(
            _is_ours(handler) for event in self.host.events for handler in _handlers(hooks.get(event, []))
        )

    @property
    def _receipt_path(self) -> Path:
        return self.repo.state / f"installed-{Path(self.host.file).parent.name.lstrip('.')}.json"

    def _receipt(self) -> dict[str, Any] | None:
        return stored.load(self._receipt_path, ask=list)

    def _styled(self, data: dict[str, Any]) -> str:
        indent = re.search(r"^[ \t]+(?=\S)", without_comments(self.text or ""), re.MULTILINE)
        text = json.dumps(data, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
        text = with_comments_of(self.text or "", text)
        return text.replace("\n", "\r\n") if "\r\n" in (self.text or "") else text

    def _expect(self, place: Place, value: object, kind: type) -> None:
        if not isinstance(value, kind):
            wanted = "an object" if kind is dict else "a list"
            raise InputError(
                f"{self.path}: {spell(place)}: expected {wanted}. Correct it; nothing was changed."
            )


def _handlers(entries: list[Any]) -> list[Any]:
    return [handler for entry in entries for handler in _group(entry) or [entry]]


def _group(entry: object) -> list[Any]:
    inner = entry.get("hooks") if isinstance(entry, dict) else None
    return inner if isinstance(inner, list) else []


def _is_ours(handler: object) -> bool:
    return isinstance(handler, dict) and _OURS.fullmatch(str(handler.get("command"))) is not None


def _without_ours(entries: list[Any]) -> list[Any]:
    kept = []
    for entry in entries:
        if others := [handler for handler in _group(entry) if not _is_ours(handler)]:
            kept.append({**entry, "hooks": others})
        elif not _group(entry) and not _is_ours(entry):
            kept.append(entry)
    return kept


def _replace(data: dict[str, Any], place: tuple[str, str], items: list[Any], before: dict[str, Any]) -> None:
    """Set a list. If that empties it, drop the containers that the user did not have before."""
    table, key = place
    if items == data.get(table, {}).get(key, []):
        return
    data[table][key] = items
    if not items and key not in before.get(table, {}):
        del data[table][key]
    if not data[table] and table not in before:
        del data[table]


def _parsed(text: str | None) -> dict[str, Any]:
    data: dict[str, Any] = json.loads(without_comments(text or "").strip() or "{}")
    return data
