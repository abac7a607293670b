"""Parsers for the file formats that loopwalk knows."""

from loopwalk.formats.data import Format
from loopwalk.formats.detect import format_in

__all__ = ["Format", "format_in"]
