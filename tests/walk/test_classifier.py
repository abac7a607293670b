import json
import signal

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from loopwalk import Invocation
from loopwalk.documents.convert import structure, unstructure
from loopwalk.execute.classify import MAX_OUTPUT_BYTES, Printed, classify
from loopwalk.execute.outputs import PARSERS
from loopwalk.model.filters import ABSENT
from loopwalk.model.result import Junk, Kind, RunResult
from loopwalk.model.target import TargetSpec
from loopwalk.process import Ended
from loopwalk.target.grammar import Grammar
from target.shell import SEEDED

ENVELOPE = {"envelope": {"required": ["reason"]}}
REFUSAL = '{"reason": "locked"}'
TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1\nOSError: gone\n'
ENDED = Ended(0, 0.123456, False, False, 0)


def both(out="", err="", code=0, *, show=None, argv=("show", "7"), files=None, ended=ENDED, **declared):
    """`show` adds to the declaration of the one command, and `declared` to the target's."""
    commands = {"show": {"run": "show {id}", **(show or {})}}
    spec = structure({"commands": commands, "flags": {"--raw": {"output": "auto"}}, **declared}, TargetSpec)
    streams = (stream if isinstance(stream, bytes) else stream.encode() for stream in (out, err))
    printed = Printed(Invocation(argv), ended._replace(code=code), *streams)
    return classify(spec, Grammar(spec).match(printed.call), printed, *([files.get] if files else []))


def result(*printed, **more):
    return both(*printed, **more)[0]


@pytest.mark.parametrize(
    ("out", "err", "code", "declared", "kind"),
    [
        pytest.param("{}", "", 0, {}, "json", id="object"),
        pytest.param("null", "", 0, {}, "json", id="null"),
        pytest.param("done", "", 0, {}, "prose", id="prose"),
        pytest.param(" \n", "note", 0, {}, "empty", id="blank"),
        pytest.param("{}", "", 3, {"exits": {"success": [3]}}, "json", id="declared-success-exit"),
        pytest.param("{}", "", 0, {"exits": {"success": [3]}}, "unstructured-error", id="zero-not-success"),
        pytest.param("", "", 1, {"exits": {"negative": [1]}}, "negative", id="negative-exit"),
        pytest.param(
            "",
            REFUSAL,
            1,
            {"exits": {"negative": [1]}, "errors": ENVELOPE},
            "structured-error",
            id="envelope-before-negative",
        ),
        pytest.param(
            "no 7",
            "",
            0,
            {"show": {"negative": ["stdout | match 'no {id}'"]}},
            "negative",
            id="negative-text",
        ),
        pytest.param(
            "no",
            "",
            1,
            {"show": {"negative": ["stdout"], "exits": {"negative": [1]}}},
            "negative",
            id="negative-text-and-exit",
        ),
        pytest.param(
            "",
            "",
            1,
            {"show": {"negative": ["stdout"], "exits": {"negative": [1]}}},
            "unstructured-error",
            id="negative-exit-without-text",
        ),
        pytest.param(
            "no",
            "",
            1,
            {"show": {"negative": ["stdout"]}},
            "unstructured-error",
            id="negative-text-without-exit",
        ),
        pytest.param(
            '{"7": "x"}',
            "",
            0,
            {"errors": {"soft": ["$.error", "$['{id}']"]}},
            "soft-error",
            id="soft-error-by-argument",
        ),
        pytest.param(
            '{"error": null}', "", 0, {"errors": {"soft": ["$.error"]}}, "json", id="null-soft-error"
        ),
        pytest.param(
            '{"error": 1}',
            "",
            80,
            {"errors": {"soft": ["$.error"]}, "exits": {"soft_error": [80]}},
            "soft-error",
            id="soft-error-exit",
        ),
        pytest.param(
            '{"error": 1}',
            "",
            1,
            {"errors": {"soft": ["$.error"]}},
            "unstructured-error",
            id="soft-error-with-other-exit",
        ),
        pytest.param("", "no", 9, {}, "unstructured-error", id="any-exit"),
        pytest.param("", "no", 9, {"exits": {"error": [1]}}, "unexpected-exit", id="undeclared-exit"),
        pytest.param("", "no", 1, {"exits": {"error": [1]}}, "unstructured-error", id="error-exit"),
        pytest.param(
            "", "no", 2, {"exits": {"error": [1], "usage": [2]}}, "unstructured-error", id="usage-exit"
        ),
        pytest.param(
            "", "no", 75, {"exits": {"error": [1], "busy": [75]}}, "unstructured-error", id="busy-exit"
        ),
        pytest.param("", "", -signal.SIGHUP, {}, "unexpected-exit", id="sighup"),
        pytest.param("", "", -signal.SIGSEGV, {}, "crash", id="sigsegv"),
        pytest.param("", TRACEBACK, 0, {}, "crash", id="traceback-on-stderr"),
        pytest.param(TRACEBACK, "", 1, {}, "crash", id="traceback-on-stdout"),
        pytest.param(TRACEBACK, "", 0, {}, "prose", id="traceback-as-answer"),
        pytest.param('"TypeError: x"', "", 1, {}, "unstructured-error", id="exception-name-in-json"),
        pytest.param(
            "", '{"reason": "TypeError: x"}', 1, {"errors": ENVELOPE}, "crash", id="exception-in-envelope"
        ),
        pytest.param(
            '{"error": "TypeError: x"}',
            "",
            0,
            {"errors": {"soft": ["$.error"]}},
            "crash",
            id="exception-in-soft-error",
        ),
        pytest.param("", "BUG: x", 1, {"errors": {"crash": ["^BUG"]}}, "crash", id="declared-crash"),
        pytest.param(
            "",
            TRACEBACK,
            1,
            {"errors": {"not_crash": ["gone"]}},
            "unstructured-error",
            id="declared-not-crash",
        ),
        pytest.param(
            "",
            "no TypeError: x",
            1,
            {"argv": ("show", "TypeError: x")},
            "unstructured-error",
            id="echoed-exception",
        ),
        pytest.param("{}", "", 0, {"ended": ENDED._replace(timed_out=True)}, "timeout", id="timeout"),
    ],
)
def test_kinds(out, err, code, declared, kind):
    found = result(out, err, code, **declared)
    assert (found.kind, bool(found.crash)) == (kind, kind == "crash")


def test_every_field_of_a_plain_answer():
    show = {"effect": "write", "mints": "$['{id}']", "changed": "$.changed", "output": "json"}
    value = {"7": 8, "changed": True, "rows": [{"a": "NaN%"}, {"a": "NaN"}], "hint": "old"}
    errors, ended = {"warnings": ["$.hint", "$.other"]}, ENDED._replace(left_running=2)
    found, roots = both(out := json.dumps(value), " one\ntwo\n", show=show, errors=errors, ended=ended)
    assert found.seconds == 0.1235
    assert found == RunResult(
        *(("show", "7"), Kind.JSON, 0, "show", True, {"id": "7"}, "write", "json", value),
        claims_change=True,
        minted="8",
        warnings=("one", "two", "old"),
        junk=(Junk("$.rows[*].a", "NaN"),),
        left_running=2,
        stderr=" one\ntwo\n",
    )
    streams = {"stdout": out, "stderr": found.stderr, "text": out + found.stderr}
    assert roots == {"$": value, "error": ABSENT, "exit": 0, "kind": "json", **streams}


def test_a_refusal_claims_nothing():
    show = {"mints": "stdout", "changed": True, "output": "json"}
    found = result("NaN", "no", 1, show=show)
    assert found == RunResult(
        ("show", "7"),
        Kind.UNSTRUCTURED_ERROR,
        1,
        "show",
        True,
        {"id": "7"},
        output="json",
        value="NaN",
        stderr="no",
    )
    assert result("{}", show=show).claims_change is True


def test_a_no_is_an_answer_that_claims_nothing():
    found = result("NaN", "hm", show={"negative": ["stdout"], "changed": "stdout", "mints": "stdout"})
    assert (found.warnings, len(found.junk), found.claims_change, found.minted) == (("hm",), 1, False, "")


@pytest.mark.parametrize("out", ["{}", '{"id": null}'])
def test_no_id_is_minted_from_nothing(out):
    found = result(out, show={"mints": "$.id", "changed": "$.id"})
    assert (found.minted, found.claims_change) == ("", False)


@pytest.mark.parametrize(
    ("output", "out", "value", "malformed"),
    [
        pytest.param("auto", "[1.5]\n", [1.5], "", id="auto-json"),
        pytest.param("auto", "[1", "[1", "", id="auto-text"),
        pytest.param("auto", b"caf\xe9", "caf\ufffd", "", id="auto-not-utf8"),
        pytest.param("auto", "\x1b[1;31m\x1b]8;;a\x07red\x1b[0m", "red", "", id="auto-escape-codes"),
        pytest.param("json", " ", " ", "it printed nothing", id="json-blank"),
        pytest.param("json", "", None, "it printed nothing", id="json-empty"),
        pytest.param("json", "[NaN]", "[NaN]", "NaN is not JSON", id="json-nan"),
        pytest.param("json", "1e999", "1e999", "1e999 is not JSON", id="json-overflow"),
        pytest.param("json", b'"\xe9"', "\ufffd", "it is not UTF-8", id="json-not-utf8"),
        pytest.param("jsonl", b"\xe9", "\ufffd", "it is not UTF-8", id="jsonl-not-utf8"),
        pytest.param("jsonl", '1\r\n\n"a\u2028 b"\n', [1, "a\u2028 b"], "", id="jsonl-separators"),
        pytest.param("scalar", " 1 \n\n", " 1 \n", "", id="scalar"),
        pytest.param("lines", "a b\n\nc\n", ["a b", "", "c"], "", id="lines"),
        pytest.param("lines", "", [], "", id="lines-empty"),
        pytest.param("nul", "a\nb\0c\0", ["a\nb", "c"], "", id="nul"),
        pytest.param("nul", "", [], "", id="nul-empty"),
        pytest.param("text", "1\n", "1\n", "", id="text"),
        pytest.param("none", "\n", None, "", id="none-blank"),
        pytest.param("none", "x", "x", "it printed something", id="none-printed"),
    ],
)
def test_output_formats(output, out, value, malformed):
    found = result(out, output=output)
    assert (found.value, found.malformed) == (value, malformed)


@pytest.mark.parametrize(
    ("output", "kind", "shown"), [("json", "json", ""), ("jsonl", "json", ""), ("lines", "prose", "1")]
)
def test_text_is_kept_only_when_the_value_does_not_say_it_all(output, kind, shown):
    found = result("1", output=output)
    assert (found.kind, found.stdout) == (kind, shown)


@pytest.mark.parametrize(("depth", "fits"), [(100, True), (101, False), (100_000, False)])
@pytest.mark.parametrize(
    "brackets", [pytest.param(("[", "]"), id="lists"), pytest.param(('{"a":', "}"), id="objects")]
)
def test_nesting(depth, fits, brackets):
    found = result(
        f"{brackets[0] * depth}1{brackets[1] * depth}", output="json", errors={"soft": ["$..error"]}
    )
    assert found.malformed == ("" if fits else "nested more than 100 deep")


def test_fields_turn_prose_into_an_object_unless_a_flag_reshapes_it():
    fields = {"a": "$ | match '{id}=(.)'", "b": "stdout | trim", "c": "stderr", "d": "text", "e": "$.none"}
    show = {"fields": fields, "mints": "$.a", "changed": "$.a"}
    found = result("7=x\n", "!", show=show)
    assert (found.output, found.value) == ("fields", {"a": "x", "b": "7=x", "c": "!", "d": "7=x\n!"})
    raw = result('{"a": 1}', show=show, argv=("show", "7", "--raw"))
    assert (raw.output, raw.value, raw.minted, raw.claims_change) == ("auto", {"a": 1}, "", False)


@pytest.mark.parametrize(
    "err",
    [
        REFUSAL,
        f"warning\nagain\n {REFUSAL}\n",
        'warning\n{}\n{\n  "reason": "locked"\n}\n',
        '{\n"reason":\n"locked"}',
    ],
)
def test_an_envelope_on_stderr(err):
    found, roots = both("", err, 1, errors=ENVELOPE)
    assert found.kind == "structured-error" and not found.envelope_promised
    assert found.error == roots["error"] == roots["$"] == {"reason": "locked"}


def test_an_envelope_inside_stdout():
    errors = {"envelope": {"stream": "stdout", "select": "$.status[0]", "required": ["reason"]}}
    found, roots = both(f'{{"status": [\n{REFUSAL}]}}', "{}", 1, errors=errors)
    assert (found.kind, found.error, list(roots["$"])) == (
        "structured-error",
        {"reason": "locked"},
        ["status"],
    )


@pytest.mark.parametrize("err", ['{"why": 1}', '["reason"]', f"{REFUSAL}\nmore", ""])
def test_what_is_no_envelope(err):
    assert result(REFUSAL, err, 1, errors=ENVELOPE).kind == "unstructured-error"


def test_a_soft_error_is_the_error_and_a_null_answer_is_still_the_answer():
    assert result('{"error": "x"}', errors={"soft": ["$.error"]}).error == "x"
    assert both("null", REFUSAL, 1, errors=ENVELOPE)[1]["$"] is None
    assert both("text", REFUSAL, 1, errors=ENVELOPE)[1]["$"] == "text"


@pytest.mark.parametrize(
    ("envelope", "output", "code", "promised"),
    [
        pytest.param({}, "json", 1, True, id="json"),
        pytest.param({}, "jsonl", 1, True, id="jsonl"),
        pytest.param({}, "text", 1, False, id="text"),
        pytest.param({"always": True}, "text", 1, True, id="always"),
        pytest.param({"always": True}, "json", 2, False, id="usage-exit"),
        pytest.param({"always": True, "exempt": ["Usage"]}, "json", 1, False, id="exempt"),
        pytest.param({"always": True, "exempt": ["other"]}, "json", 1, True, id="not-exempt"),
    ],
)
def test_when_an_envelope_was_promised(envelope, output, code, promised):
    declared = {"errors": {"envelope": envelope}, "output": output, "exits": {"usage": [2]}}
    assert result("", "Usage: x", code, **declared).envelope_promised is promised


def test_pointers():
    files = {
        "a b": b"[1]",
        "\ufffd": b"[2]",
        "huge": b" " * (MAX_OUTPUT_BYTES + 1),
        "full": b"[3]".ljust(MAX_OUTPUT_BYTES),
    }
    pointing = {"pointer": "@file:", "files": files}
    values = [result(b"@file:" + name, **pointing).value for name in (b"a b\n", b"\xe9", b"full")]
    assert values == [[1], [2], [3]]
    assert result("see @file:a b", **pointing).malformed == result("a b", files=files).malformed == ""
    assert result("@file:huge", **pointing).malformed == "it points to a file of more than 16 MiB"
    lost = result("@file:a b", pointer="@file:", output="json")
    assert (lost.value, lost.malformed) == ("@file:a b", "it points to a file that is not in the workspace")


def test_an_overflow_is_not_parsed():
    found = result("[1]", ended=ENDED._replace(overflowed=True))
    assert (found.kind, found.value, found.stdout) == ("unexpected-exit", None, "[1]")
    assert found.malformed == "it printed more than 16 MiB"


def test_a_crash_is_named():
    assert result(code=-signal.SIGABRT).crash == "died of SIGABRT"
    assert result("", TRACEBACK, 1).crash == "OSError: gone"


def test_a_crash_is_found_at_either_end_of_a_long_log():
    log = "working\n" * 6000
    assert [result("", err, 1).crash for err in (TRACEBACK + log, log + TRACEBACK)] == ["OSError: gone"] * 2


@pytest.mark.parametrize(("err", "message"), [("BUG: no lock", "no lock"), ("BUG", "BUG")])
def test_a_declared_crash_is_named_by_its_group_or_else_by_the_whole_match(err, message):
    assert result("", err, 1, errors={"crash": ["^BUG(?:: (.+))?"]}).crash == message


def test_long_text_is_cut():
    assert result("", "x" * 4000).stderr == "x" * 4000
    found = result("", b"\xe9" + b"a" * 2000 + b"\nb" * 1000)
    assert found.stderr == "\ufffd" + "a" * 1999 + "\n[...]\n" + "\nb" * 1000
    assert [len(line) for line in found.warnings] == [300] + [1] * 19


PIECES = [
    b"{",
    b"}",
    b"[",
    b"]",
    b'"a"',
    b":",
    b",",
    b"1",
    b"NaN",
    b"\n",
    b"\xff",
    b"\0",
    b"\x1b[",
    b'"\\ud800"',
]
BYTES = st.lists(st.sampled_from([*PIECES, b"@file:", REFUSAL.encode(), TRACEBACK.encode()]), max_size=6)


@SEEDED
@given(BYTES, BYTES, st.integers(-64, 255), st.sampled_from(["auto", *PARSERS]))
def test_any_bytes_give_a_result_that_a_report_can_hold(out, err, code, output):
    errors = ENVELOPE | {"soft": ["$.a"]}
    found = result(b"".join(out), b"".join(err), code, output=output, errors=errors, pointer="@file:")
    assert code == 0 or not found.ok
    saved = json.dumps(unstructure(found), allow_nan=False)
    assert attrs.asdict(structure(json.loads(saved), RunResult)) == attrs.asdict(found)


@SEEDED
@given(st.recursive(st.none() | st.integers() | st.floats(-1e9, 1e9) | st.text(), st.lists, max_leaves=5))
def test_any_json_answer_is_itself(value):
    found = result(json.dumps(value, ensure_ascii=False), output="json")
    assert (found.kind, found.value, found.malformed) == ("json", value, "")
