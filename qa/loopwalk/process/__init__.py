"""The only place that starts a child process."""

from loopwalk.process.child import Child, Ended, StartError, stop_all
from loopwalk.process.helper import Output, run_helper
from loopwalk.process.signals import interruptible, uninterrupted

__all__ = [
    "Child",
    "Ended",
    "Output",
    "StartError",
    "interruptible",
    "run_helper",
    "stop_all",
    "uninterrupted",
]
