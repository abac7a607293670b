"""Ranges of releases, such as `>=1.8, <2`."""

import re
from contextlib import suppress

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version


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
