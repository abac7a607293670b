"""What a script writes and passes is what the walk did, byte for byte."""

import base64
import subprocess
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

import planted
from loopwalk.model.result import WORKSPACE
from loopwalk.model.step import ScenarioFile, Step
from loopwalk.runner.bench import Bench
from loopwalk.triage.replay import replay
from loopwalk.triage.shell import export
from loopwalk.triage.shell.quoting import Quoter
from triage import tiny
from triage.front import latest_run, loopwalk, sh

PIECES = [*"'\"\\%$`\n\r\t\x1b-!*7 é\u202e", "%s", "$(exit)", "\\n", WORKSPACE]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@settings(max_examples=40, derandomize=True, database=None, deadline=None)
@given(TEXTS, st.binary(max_size=8))
def test_any_word_and_any_content_come_through(text, tail):
    quoter = Quoter({WORKSPACE: "work"})
    script = f"work='/a b'; printf '%s|' {quoter.word(text)}; {quoter.printf(text.encode() + tail)}"
    assert "\x1b" not in script and "\r" not in script
    real = text.replace(WORKSPACE, "/a b").encode()
    assert subprocess.run(["sh", "-c", script], capture_output=True).stdout == real + b"|" + real + tail


def test_every_kind_of_step_is_rebuilt(tmp_path):
    check = (
        'test "$(cat "a b/c/d.txt")" = "one 2 three" && test -x run && test -L link && test -d empty && '
        'test ! -e gone && test "$(od -An -tx1 raw)" = " 00 ff" && test "$(cat said)" = "x y" && '
        'test "$(cat ~/note)" = "$PWD" && grep -q Two TODO.md && echo all there'
    )
    steps = (
        Step(run=("init",)),
        Step(write="a b/c/d.txt", text="one two"),
        Step(append="a b/c/d.txt", text=" three"),
        Step(edit="a b/c/d.txt", old="two", new="2"),
        Step(write="run", text="", executable=True),
        Step(write="link", link="run"),
        Step(write="raw", base64=base64.b64encode(b"\0\xff").decode()),
        Step(write="gone/x", text="x"),
        Step(delete="gone"),
        Step(checkout=True),
        Step(mkdir="empty"),
        Step(write="~/note", text=f"{WORKSPACE}/project"),
        Step(exec=("sh", "-c", 'echo "$MORE" >said'), env={"MORE": "x y"}),
        Step(parallel=(("add", "One"), ("add", "Two")), outcome="any", probes=()),
        Step(exec=("sh", "-c", f"{check} >{tmp_path / 'checked'}")),
        Step(run=("set", "colour", "Green")),
    )
    bench = Bench.open(str(planted.target(tmp_path, "lowers-values")))
    repro = ScenarioFile(steps=steps)
    shown = replay(bench, repro)
    script = export(bench, repro, shown.finding, shown.transitions)
    (tmp_path / "checked").unlink()
    assert sh(script.text).status == 1
    assert (tmp_path / "checked").read_text() == "all there\n"


# Stand-ins for macOS, where the shell compares times in whole seconds and text tools check the encoding.
AS_ON_MACOS = r"""
[() {
    if test "$2" = -nt; then test "$(stat -c %Y "$1")" -gt "$(stat -c %Y "$3")"; else builtin [ "$@"; fi
}
tr() { test "$LC_ALL" = C && command tr "$@"; }
sed() { test "$LC_ALL" = C && command sed "$@"; }
"""


def test_a_script_sees_a_touched_file_with_the_tools_of_macos_and_passes_on_the_users_locale(monkeypatch):
    monkeypatch.setenv("LC_ALL", "POSIX")
    tiny.tool(
        'open("db", "a").close(); os.utime("db")\n'
        'sys.stdout.buffer.write(os.environb[b"LC_ALL"] + b" caf\\xe9")'
    )
    declared = 'pass_env = ["LC_ALL"]\ncommands.add.effect = "write"\ncommands.list.effect = "read"'
    tiny.target(declared, walk=["add", "list"])
    tiny.run()
    [finding] = [finding for finding in latest_run().findings if finding.oracle.startswith("read-only")]
    loopwalk("replay", finding.repro, "--export", "repro.sh")
    text = Path("repro.sh").read_text()
    assert "    file_touched" in text
    ended = subprocess.run(["bash", "-c", AS_ON_MACOS + text], capture_output=True)
    assert ended.returncode == 1 and b"POSIX caf\xe9" in ended.stdout, ended
