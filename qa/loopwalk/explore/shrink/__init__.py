"""Cutting a repro down: its steps first, then the lines of its files, then the characters of its values."""

from loopwalk.explore.shrink.priors import Experience
from loopwalk.explore.shrink.shrinker import Shrinker

__all__ = ["Experience", "Shrinker"]
