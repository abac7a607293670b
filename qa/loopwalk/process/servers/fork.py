"""Keeps a Python tool's dependencies imported, and forks for each call.

It runs under the tool's interpreter, which may be an older one, so it uses the standard library alone.
The tool's own modules may read the arguments, the folder or the clock, so they are first imported on trial.
"""

from __future__ import annotations

import atexit
import builtins
import gc
import importlib
import io
import json
import marshal
import mmap
import os
import re
import runpy
import sys
import sysconfig
from contextlib import suppress
from importlib.machinery import SourceFileLoader, SourcelessFileLoader
from types import CodeType, FrameType, ModuleType
from typing import Any, NoReturn

_LAUNCHER_BYTES = 1000  # a script that is shorter only starts a package
_MOST_PATTERNS = 400  # fewer than the cache of `re` holds
_PATHS = sysconfig.get_paths()
_STANDARD = (_PATHS["stdlib"] + os.sep, _PATHS["platstdlib"] + os.sep)
_INSTALLED = ("site-packages", "dist-packages")
# Built-in functions whose result or effect may differ from call to call, by module and name.
_OF_ONE_CALL = re.compile(
    r"(posix|time|atexit|_socket|_sqlite3|_posixsubprocess)\.(?!fspath|_path_).*"
    r"|.*\.(open|print|input|write|now|utcnow|datetime\.today|start_\w+_thread|Random\.\w+)"
)
# These read only installed files.
_LOADERS = ("importlib", "_frozen_importlib", "zipimport", "pkg_resources", "gettext")


class ImportsTheTool(BaseException):
    """No `except ImportError` in a dependency may take this for a missing package."""


class Tool:
    def __init__(self, entry: list[str]) -> None:
        self.module = entry[1] if entry[0] == "-m" else ""
        self.script = "" if self.module else entry[0]
        self.code: CodeType | None = None
        self.own = {self.module.partition(".")[0]} - {""}
        self.is_launcher = False
        self.kept: list[str] = []  # the own modules that the server has imported
        self._entries: list[str] = []  # the modules that a launcher imports, until they are tried
        self._tried = {"__main__"}
        self._first_path = sys.path[0] == os.path.dirname(os.path.realpath(__file__))  # not under -I or -P
        if self._first_path:
            sys.path[0] = os.path.dirname(os.path.realpath(self.script)) if self.script else os.devnull
        if self.script:
            with open(self.script, "rb") as stream:
                source = stream.read()
            self.loader: SourceFileLoader | SourcelessFileLoader
            if self.script.endswith(".pyc"):
                self.loader = SourcelessFileLoader("__main__", self.script)
                self.code = self.loader.get_code("__main__")
            else:
                self.loader = SourceFileLoader("__main__", self.script)
                # `get_code` would write a cache.
                self.code = compile(source, self.script, "exec", dont_inherit=True)
            self.is_launcher = len(source) < _LAUNCHER_BYTES
            self._entries = re.findall(r"(?m)^from (\w[\w.]*) import", source.decode("latin-1"))

    def run(self, call: dict[str, Any]) -> int:
        """In the child. Gives its exit status."""
        os.chdir(call["cwd"])
        if call["stdin"] is not None:
            _feed(call["stdin"].encode("latin-1"))
        sys.argv = [self.script or "-m", *call["args"]]
        sys.modules["__main__"] = main = ModuleType("__main__")
        vars(main).update(__builtins__=builtins, __annotations__={})
        try:
            if self.code:
                vars(main).update(__file__=self.script, __cached__=None, __loader__=self.loader)
                exec(self.code, vars(main))
            else:
                sys.path[: self._first_path] = [os.getcwd()] * self._first_path
                runpy._run_module_as_main(self.module)  # type: ignore[attr-defined]
        except SystemExit as request:
            if request.code is None or isinstance(request.code, int):
                return request.code or 0
            print(request.code, file=sys.stderr)
            return 1
        except BaseException as error:
            stack = error.__traceback__ and error.__traceback__.tb_next  # without this frame
            sys.excepthook(type(error), error.with_traceback(stack), stack)
            return 1
        return 0

    def import_dependencies(self, imported: dict[str, str]) -> None:
        """`imported` has the file of each module that a call imported, in the order in which they began."""
        if self.is_launcher and not self.own:
            packages = (
                name for name, path in imported.items() if name != "__main__" and not _is_standard(path)
            )
            self.own = {next(packages, "").partition(".")[0]} - {""}
        sys.meta_path.insert(0, self)
        for name, path in imported.items():
            if name not in self._tried and (_is_standard(path) or _is_installed(path)):
                with suppress(Exception, ImportsTheTool):  # each call then imports it as usual
                    importlib.import_module(name)
            self._tried.add(name)
        sys.meta_path.remove(self)

    def find_spec(self, name: str, *_: object) -> None:
        if self._is_own(name):
            raise ImportsTheTool

    def _is_own(self, name: str) -> bool:
        return name.partition(".")[0] in self.own

    def import_own_modules(self) -> None:
        """Those that its launcher imports, if importing them does the same in every call."""
        entries, self._entries = list(filter(self._is_own, self._entries)), []
        if entries and not (trial := os.fork()):
            try:
                _exit_on_what_may_vary()
                list(map(importlib.import_module, entries))
                sys.setprofile(None)
                os._exit(0)
            finally:
                os._exit(1)
        if entries and os.waitpid(trial, 0)[1] == 0:
            list(map(importlib.import_module, entries))
            self.kept = list(filter(self._is_own, sys.modules))[::-1]


def _exit_on_what_may_vary() -> None:
    def attribute(name: str) -> NoReturn:
        if name in ("argv", "stdin"):
            os._exit(1)
        raise AttributeError(name)

    def profile(frame: FrameType, event: str, function: Any) -> None:
        varies = event == "c_call" and _OF_ONE_CALL.fullmatch(
            f"{function.__module__}.{function.__qualname__}"
        )
        if varies and not _is_loading(frame):
            os._exit(1)

    del sys.argv, sys.stdin
    vars(sys).update(__getattr__=attribute)
    sys.setprofile(profile)


def _is_loading(frame: FrameType | None) -> bool:
    """Whether the import system made this call, and not the module that it is running."""
    while frame and frame.f_code.co_name != "<module>":
        if frame.f_globals.get("__name__", "").startswith(_LOADERS):
            return True
        frame = frame.f_back
    return False


class Log:
    """Tells the server what a call imported and compiled. A tool may close any file, so it is in memory."""

    def __init__(self) -> None:
        self._memory, self._names = mmap.mmap(-1, 2**20), ["__main__"]

    def find_spec(self, name: str, *_: object) -> None:
        self._names.append(name)

    def write(self, known_patterns: int) -> list[str]:
        """Gives the names of the modules."""
        files = {name: getattr(sys.modules.get(name), "__dict__", {}).get("__file__") for name in self._names}
        compiled = list(vars(re)["_cache"].values())[known_patterns:]
        patterns = [(each.pattern, each.flags & ~re.UNICODE.value) for each in compiled]
        data = marshal.dumps(({name: path for name, path in files.items() if path}, patterns))
        if len(data) <= len(self._memory):
            self._memory[: len(data)] = data
        return self._names

    def take(self) -> tuple[dict[str, str], list[tuple[str, int]]]:
        files, patterns = marshal.loads(self._memory) if self._memory[0] else ({}, [])
        self._memory[0] = 0
        return files, patterns


def _run_to_end(tool: Tool, call: dict[str, Any], log: Log) -> NoReturn:
    """Ends as Python does, but leaves the server's modules alone, since freeing them is slow."""
    known_patterns = len(vars(re)["_cache"])
    sys.meta_path.insert(0, log)
    status = 1
    try:
        status = tool.run(call)
        if "threading" in sys.modules:
            sys.modules["threading"]._shutdown()
        atexit._run_exitfuncs()
        streams = [sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__]
        _flush(streams)
        for name in (*log.write(known_patterns), *tool.kept):
            _empty(name)
        gc.collect()
        _flush(streams)
    finally:
        os._exit(status & 0xFF)


def _empty(name: str) -> None:
    """This closes the module's files. The newest member goes first, so that `__del__` has its imports."""
    members = getattr(sys.modules.get(name), "__dict__", {})
    if members.get("__name__") == name:  # and not an alias of one of the server's
        while members:
            members.popitem()


def _flush(streams: list[Any]) -> None:
    for stream in streams:
        with suppress(Exception):
            stream.flush()


def _is_installed(path: str) -> bool:
    return any(
        os.path.basename(entry) in _INSTALLED and path.startswith(entry + os.sep) for entry in sys.path
    )


def _is_standard(path: str) -> bool:
    return path.startswith(_STANDARD) and not _is_installed(path)


def _feed(data: bytes) -> None:
    reading, writing = os.pipe()
    os.write(writing, data)
    os.close(writing)
    os.dup2(reading, 0)
    os.close(reading)
    stream = open(0, "rb", closefd=False)  # noqa: SIM115
    stream.raw.name = "<stdin>"  # type: ignore[attr-defined]
    sys.stdin = io.TextIOWrapper(stream, sys.stdin.encoding, sys.stdin.errors, "\n")
    vars(sys).update(__stdin__=sys.stdin)


def _traces() -> tuple[int, ...]:
    """What importing a dependency must not change, since a fork would not repeat it."""
    _flush([sys.stdout, sys.stderr])
    return os.fstat(1).st_size, os.fstat(2).st_size, len(os.listdir("/proc/self/task"))


def serve() -> None:
    *entry, _, number = sys.argv[1:]
    tool, log, channel = Tool(entry), Log(), int(number)
    with open(channel, "rb") as requests:
        for line in requests:
            gc.freeze()
            if not (child := os.fork()):
                requests.close()
                _run_to_end(tool, json.loads(line), log)
            status, before = os.waitpid(child, 0)[1], _traces()
            files, patterns = log.take()
            tool.import_dependencies(files)
            tool.import_own_modules()
            for pattern in patterns[: max(_MOST_PATTERNS - len(vars(re)["_cache"]), 0)]:
                with suppress(re.error, ValueError):
                    re.compile(*pattern)
            reply: dict[str, object] = {"code": -os.WTERMSIG(status) or os.WEXITSTATUS(status)}
            if _traces() != before:
                reply = {"lost": "a dependency prints or starts a thread when it is imported"}
            os.write(channel, json.dumps(reply).encode() + b"\n")


if __name__ == "__main__":
    serve()
