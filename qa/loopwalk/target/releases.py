"""Releases, and ranges of them such as `>=1.8, <2`."""

import re
from contextlib import suppress

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from loopwalk.model.target import EngineSource

LATEST = "latest"
VERSION = re.compile(r"\d[\w.+-]*")
_SEMVER = re.compile(r"\d+\.\d+\.\d+([-+][\w.+-]+)?")
_NPM_CHOICE = re.compile(r"(?!.*\.t(ar|gz|ar\.gz)$)[\w^~<>=*][\w^~<>=*.+| -]*")  # and so no file or address


def without_v(release: str) -> str:
    return re.sub(r"^v(?=\d)", "", release)


def is_exact(source: EngineSource, release: str) -> bool:
    """To npm, 1.2 is a range. To the others it is 1.2.0."""
    if source.npm:
        return bool(_SEMVER.fullmatch(release))
    return bool(re.fullmatch(r"(\d+!)?" + VERSION.pattern, release)) and not release.endswith(".x")


def specifier(release: str) -> str:
    """A range, or `latest`, as it follows a name on PyPI and conda-forge."""
    return "" if release == LATEST else str(release_range(re.sub(r"\.x$", ".*", release)))


def why_not_a_release(source: EngineSource, release: str) -> str:
    """Empty if the package's registry can take it for a release, a range or a tag."""
    if source.npm:
        is_valid, examples = bool(_NPM_CHOICE.fullmatch(release)), "1.2.0, ^1.2"
    else:
        is_valid, examples = is_exact(source, release), "1.2.0, 1.2.*, <2"
        with suppress(ValueError):
            is_valid = is_valid or release == LATEST or bool(specifier(release))
    return "" if is_valid else f"{release!r} is not a release. Write it as {examples} or {LATEST}."


def release_range(text: str) -> SpecifierSet:
    try:
        return SpecifierSet(f"=={text}" if text[:1].isdigit() else text, prereleases=True)
    except InvalidSpecifier:
        raise ValueError(f'{text!r} is not a range of releases; write it like ">=1.8, <2"') from None


def within(release: str | None, releases: str | None) -> bool:
    """An engine whose release is unknown counts as newer than any other."""
    return releases is None or release_range(releases).contains(_version(release))


def _version(release: str | None) -> Version:
    with suppress(InvalidVersion):
        return Version(release or "")
    numbers = re.search(r"\d+(\.\d+)*", release or "")
    return Version(numbers[0] if numbers else "9999")
