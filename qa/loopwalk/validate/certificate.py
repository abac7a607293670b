"""The record that one exact tree passed, kept in the worktree's own git folder."""

import hashlib
from pathlib import Path
from typing import Any, NamedTuple

from loopwalk.validate import stored
from loopwalk.validate.repo import Repo
from loopwalk.validate.scope import SETTINGS_FILES


class Certificate(NamedTuple):
    fingerprint: str
    code: str
    settings: str  # git may ignore the settings file, which leaves it out of the fingerprint
    issued: str
    base: str
    results: list[Any]


def certificate_path(repo: Repo) -> Path:
    return repo.state / "certificate.json"


def read_certificate(repo: Repo) -> Certificate | None:
    shape: dict[str, type] = {**dict.fromkeys(Certificate._fields, str), "results": list}
    record = stored.load(certificate_path(repo), **shape)
    return Certificate(*(record[key] for key in Certificate._fields)) if record else None


def write_certificate(repo: Repo, certificate: Certificate) -> None:
    stored.save(certificate_path(repo), certificate._asdict(), indent=2)


def remove_certificate(repo: Repo) -> None:
    certificate_path(repo).unlink(missing_ok=True)


def settings_digest(root: Path) -> str:
    digest = hashlib.sha256()
    for name in SETTINGS_FILES:
        digest.update((root / name).read_bytes() + b"\0" if (root / name).is_file() else b"\1")
    return digest.hexdigest()
