"""A finding as a few shell lines that a reader can follow and paste. They judge nothing."""

from loopwalk.report.shell_lines.cases import shell_lines

__all__ = ["shell_lines"]
