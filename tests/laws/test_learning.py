"""From `init` alone to findings in the order of their harm."""

import json
import sys
import tomllib
from pathlib import Path

from triage.front import loopwalk

COMMANDS = """\
{tool} add kale "Salted leaves"
{tool} add plum "Sweet jam"
{tool} list
{tool} get kale
{tool} find jam
{tool} remove kale
"""


def test_init_writes_habits_down_and_explore_orders_what_breaks_them_by_harm(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOOPWALK_CACHE_DIR", str(tmp_path / "cache"))
    source = Path(__file__).with_name("pantry.py").read_text()
    source = source.replace('FAULT == "finds-lower"', "True").replace('FAULT == "expands"', "True")
    Path("pantry").write_text(f"#!{sys.executable} -IS\n{source}")
    Path("pantry").chmod(0o755)
    Path("commands.txt").write_text(COMMANDS.format(tool="pantry"))
    assert loopwalk("init", "./pantry", "-c", "commands.txt").status == 0

    target = tomllib.loads(Path("qa/target.toml").read_text())
    habits = {key: set(names) for key, names in target["habits"]["add"].items()}
    assert habits == {"shown_by": {"list", "get"}, "found_by": {"get", "find"}, "removed_by": {"remove"}}
    assert target["saving"] == {"pantry": {"keeps": ["mode", "link"]}}

    ended = loopwalk("explore", "qa", "--calls", 700, "--seed", 1, "--jobs", 1, "--json", "run.json")
    report = json.loads(Path("run.json").read_text())
    groups = [
        (group["harm"], group["oracle"]) for group in report["groups"] if group["severity"] == "violation"
    ]
    assert groups[:2] == [("data-loss", "substitution"), ("wrong-answer", "reads")]
    harms = [
        ("data-loss", "wrong-answer", "crash", "minor").index(found["harm"]) for found in report["findings"]
    ]
    assert harms == sorted(harms)
    assert ended.out.index("variable references") < ended.out.index("a stored word with capitals")
    assert "not reached" in loopwalk("explore", "qa", "--calls", 60, "--out", "short").out
