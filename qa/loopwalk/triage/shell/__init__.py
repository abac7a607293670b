"""A finding as a POSIX shell script that needs the engine and no loopwalk."""

from loopwalk.triage.shell.script import Script, export

__all__ = ["Script", "export"]
