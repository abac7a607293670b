"""What the runtimes of several languages print when a program dies, or leaks a value."""

import pytest

from loopwalk.compare.leaked_tokens import leaked_tokens
from loopwalk.execute.crash_patterns import runtime_errors

DEATHS = {
    "node": ("Error: ENOENT: no file\n    at Object.openSync (node:fs:573:18)\n", "Error: ENOENT: no file"),
    "call": ("failed: notes.trim is not a function", "notes.trim is not a function"),
    "null": (
        "Cannot read properties of null (reading 'id')",
        "Cannot read properties of null (reading 'id')",
    ),
    "stack": ("error: Maximum call stack size exceeded", "Maximum call stack size exceeded"),
    "path": ('The "path" argument must be of type string.', 'The "path" argument must be of type string'),
    "python": ("'int' object is not callable", "'int' object is not callable"),
    "python, in a box": (
        "╭─ Traceback (most recent call last) ─╮\n│ /a/t.py:3 in show                   │\n"
        "│ ❱ 3 │   rank = int(text)            │\n│   4 │ except KeyError:              │\n"
        "╰─────────────────────────────────────╯\nValueError: no rank\n",
        "ValueError: no rank",
    ),
    "python, in an ASCII box": (
        "+- Traceback (most recent call last) -+\n| /a/t.py:3 in show                   |\n"
        "+-------------------------------------+\nOSError: gone\n",
        "OSError: gone",
    ),
    "go": ("panic: runtime error: no map\n\ngoroutine 1 [running]:\n", "panic: runtime error: no map"),
    "rust": ("thread 'main' panicked at src/main.rs:4:5:\nno task\n", "src/main.rs:4:5: no task"),
    "java": ('Exception in thread "main" java.io.IOException: gone\n', "java.io.IOException: gone"),
    "ruby": ("todo.rb:3:in `add': no method for nil (NoMethodError)\n", "no method for nil (NoMethodError)"),
    "php": ("PHP Fatal error:  Uncaught in todo.php:3\n", "PHP Fatal error: Uncaught in todo.php:3"),
    "c": ("todo: a.c:4: main: Assertion `n' failed.\n", "todo: a.c:4: main: Assertion `n' failed."),
}


@pytest.mark.parametrize("name", DEATHS)
def test_a_runtime_error_is_named(name):
    printed, message = DEATHS[name]
    assert next(runtime_errors(printed, (), ())).message == message


@pytest.mark.parametrize(
    "printed", ["Error: there is no task 9\n", "panic: the disk is full\n", "fatal: bad id"]
)
def test_a_plain_refusal_is_none(printed):
    assert not list(runtime_errors(printed, (), ()))


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        pytest.param(
            "owner: [object Object], due Invalid Date", ["[object Object]", "Invalid Date"], id="javascript"
        ),
        pytest.param("<nil> has %!d(string=a) tasks", ["<nil>", "%!d("], id="go"),
        pytest.param("<todo.Task object at 0x7f00>", ["<todo.Task object at 0x"], id="python"),
        pytest.param("rate=-Infinity for phase undefined.", ["-Infinity", "undefined"], id="bare-values"),
        pytest.param(
            "The order is undefined, with undefined results, to Infinity and NaNo", [], id="sentence"
        ),
    ],
)
def test_a_leaked_value_is_told_from_the_same_word_in_a_sentence(text, tokens):
    assert leaked_tokens(text) == tokens


def test_what_is_declared_harmless_hides_only_itself():
    printed = "KeyError: harmless\nTypeError: real\n"
    assert [found.message for found in runtime_errors(printed, (), ["harmless"])] == ["TypeError: real"]
    printed = "Error: harmless\nError: real\n    at show (/a/t.js:4:3)\n"
    assert [found.message for found in runtime_errors(printed, (), ["harmless"])] == ["Error: real"]
    assert not list(runtime_errors("KeyError: harmless\n" * 2, (), ["harmless"]))


def python_trace(*frames, error="KeyError: 'a'"):
    return "Traceback (most recent call last):\n" + "".join(f"  {frame}\n" for frame in frames) + f"{error}\n"


SITES = {
    "python 3.11": (
        python_trace('File "/a/t.py", line 3, in show\n    print(row["a"], 1)\n          ~~~^^^^^'),
        'show: row["a"]',
    ),
    "python, a call that is marked": (
        python_trace('File "/a/t.py", line 3, in show\n    return int(text)\n           ^^^^^^^^^'),
        "show: int(text)",
    ),
    "python, the same call unmarked": (
        python_trace('File "/b/u.py", line 9, in show\n    return int(text)'),
        "show: int(text)",
    ),
    "python, in its own library": (
        python_trace(
            'File "/a/t.py", line 3, in load\n    json.loads(rows[2])',
            'File "/usr/lib/python3.12/json/decoder.py", line 35, in decode\n    raise Error',
        ),
        "load: json.loads(rows[N])",
    ),
    "node": (
        "/a/t.js:4\n  open(path);\n  ^\n\nError: gone\n    at Object.openSync (node:fs:573:18)\n"
        "    at async load (/a/t.js:4:3)\n",
        "load: open(path);",
    ),
    "go": (
        "panic: no map\n\ngoroutine 1 [running]:\npanic({0x1})\n\t/go/panic.go:1\n"
        "main.(*Store).Add(0x0)\n\t/a/s.go:9\n",
        "main.(*Store).Add",
    ),
    "java": (
        'Exception in thread "main" java.lang.Error: a\n\tat java.base/java.util.List.get(List.java:1)\n'
        "\tat todo.Main.show(Main.java:7)\n",
        "todo.Main.show",
    ),
    "rust": (DEATHS["rust"][0], "main.rs"),
    "ruby": (DEATHS["ruby"][0], "add"),
    "no stack": (DEATHS["call"][0], ""),
}


@pytest.mark.parametrize("name", SITES)
def test_the_site_of_a_crash_has_no_path_or_line_number(name):
    printed, site = SITES[name]
    assert next(runtime_errors(printed, (), ())).site == site
