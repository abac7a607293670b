"""Finding working calls of a tool that nobody gave."""

from loopwalk.init.discover.discovery import check_contained, discover
from loopwalk.init.discover.found import Discovery, Found, Option

__all__ = ["Discovery", "Found", "Option", "check_contained", "discover"]
