"""Treating SIGTERM and SIGHUP like Ctrl-C, so that one path cleans up after all three."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from loopwalk.process.child import stop_all


@contextmanager
def interruptible() -> Iterator[None]:
    """Inside the block these signals raise KeyboardInterrupt. No child outlives an interrupt."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    numbers = [
        number
        for number in (signal.SIGTERM, signal.SIGHUP)
        if on_main_thread and signal.getsignal(number) == signal.SIG_DFL  # nohup stays in force
    ]
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        stop_all()
        raise
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """For cleaning up: a signal that comes inside the block takes effect after it."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if on_main_thread else ()
    caught: list[int] = []
    handlers = {number: signal.signal(number, lambda got, _: caught.append(got)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for got in dict.fromkeys(caught):
            signal.raise_signal(got)
