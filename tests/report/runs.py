"""Real runs for the report tests, and the command line in this process."""

import json
from pathlib import Path
from typing import NamedTuple

import attrs
import pytest
from click.testing import CliRunner

import planted
from loopwalk.cli.main import main

HOSTILE = (
    "</script><script>alert(1)</script> <img src=x onerror=alert(2)> \x1b]0;title\x07\x1b[31m ```` | ]]> <!--"
)
SHOWN = HOSTILE.replace("\x1b", "\\x1b").replace("\x07", "\\x07")

# It answers its arguments, or with `save` writes them to a file.
_PARROT = """case $1 in
save) printf '%s\\n' "$2" > "note.txt" ;;
refuse) printf '%s\\n' "$2" >&2; exit 1 ;;
*) printf '%s\\n' "$2" ;;
esac
"""


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


def loopwalk(*arguments):
    with CliRunner().isolation() as (out, err, _), pytest.MonkeyPatch.context() as patch:
        patch.setattr("sys.argv", ["loopwalk", *map(str, arguments)])
        patch.setenv("LOOPWALK_DEBUG", "1")
        with pytest.raises(SystemExit) as exited:
            main()
        print(end="", flush=True)
        return Outcome(exited.value.code, out.getvalue().decode(), err.getvalue().decode())


def parrot(tmp_path, more="", **scenarios):
    """A target whose engine is a few lines of shell. Each scenario is a list of steps."""
    folder = tmp_path / "parrot"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "parrot.sh").write_text(_PARROT)
    manifest = 'command = ["sh", "{target}/parrot.sh"]\nengine.files = ["{target}/parrot.sh"]\n'
    (folder / "target.toml").write_text(manifest + more)
    for name, steps in scenarios.items():
        (folder / f"{name}.json").write_text(json.dumps({"literal": True, "steps": steps}))
    return folder


def saying(text, expected=None):
    return {"run": ["say", text], "expect": {"stdout": {"contains": expected or text}}}


def hostile_run(tmp_path):
    """HOSTILE is in an argument, stdout, stderr, a diff, a step's name and each text of a finding."""
    steps = [
        {"run": ["save", HOSTILE], "name": HOSTILE},
        {"run": ["refuse", HOSTILE]},
        saying(HOSTILE, "calm"),
    ]
    run = planted.run(parrot(tmp_path, echo=steps))
    texts = {"title": HOSTILE, "expected": f"{HOSTILE}\n```\n# {HOSTILE}", "seen": HOSTILE, "reason": HOSTILE}
    return attrs.evolve(run, findings=tuple(attrs.evolve(finding, **texts) for finding in run.findings))


def long_run(run, count):
    """Its first walk, repeated up to `count` steps."""
    trace = run.traces[0]
    steps = (trace.steps * count)[:count]
    own = tuple(finding for finding in run.findings if finding.scenario == trace.name)
    return attrs.evolve(run, traces=(attrs.evolve(trace, steps=steps),), findings=own)


def read_json(path):
    def refuse(name):
        raise ValueError(f"{name} is not JSON")

    return json.loads(Path(path).read_text(), parse_constant=refuse)


def flat(text):
    return " ".join(text.split())
