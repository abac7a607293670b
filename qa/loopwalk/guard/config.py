"""The [guard] section."""

from pathlib import Path

import attrs

from loopwalk.errors import InputError
from loopwalk.settings import settings_in


@attrs.frozen
class GuardConfig:
    max_blocks: int = 1
    command: str = ""


def read_guard_config(root: Path) -> GuardConfig:
    if not (settings := settings_in(root)):
        return GuardConfig()
    config = settings.section("guard", GuardConfig)
    if config.max_blocks < 0:
        place = (*settings.at, "guard", "max_blocks")
        raise InputError(settings.document.error(place, "cannot be negative; 0 only warns, 1 blocks once"))
    return config
