"""What the runtimes of several languages print when a program dies, or leaks a value."""

import pytest

from loopwalk.walk.signs import junk_in, runtime_error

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
    assert runtime_error(printed, (), ()) == message


@pytest.mark.parametrize(
    "printed", ["Error: there is no task 9\n", "panic: the disk is full\n", "fatal: bad id"]
)
def test_a_plain_refusal_is_none(printed):
    assert runtime_error(printed, (), ()) == ""


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("owner: [object Object], due Invalid Date", ["[object Object]", "Invalid Date"]),
        ("<nil> has %!d(string=a) tasks", ["<nil>", "%!d("]),
        ("<todo.Task object at 0x7f00>", ["<todo.Task object at 0x"]),
        ("rate=-Infinity for phase undefined.", ["-Infinity", "undefined"]),
        ("The order is undefined, with undefined results, to Infinity and NaNo", []),
    ],
)
def test_a_leaked_value_is_told_from_the_same_word_in_a_sentence(text, tokens):
    assert junk_in(text) == tokens
