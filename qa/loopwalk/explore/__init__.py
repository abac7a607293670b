"""Generating walks that nobody wrote, and shrinking what breaks."""

from loopwalk.explore.budget import Budget
from loopwalk.explore.explorer import explore

__all__ = ["Budget", "explore"]
