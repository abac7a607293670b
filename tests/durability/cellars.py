"""Targets for cellar.py, and what every test of their findings checks."""

import json
import sys
from pathlib import Path

import planted
from loopwalk.judge.repro import repro_of
from loopwalk.runner.bench import Bench
from loopwalk.scenario.write import scenario_text

TOOL = Path(__file__).with_name("cellar.py")
STOCK = {"write": "cellar.json", "text": json.dumps(["Rioja", "Chablis"]).ljust(200)}
ADD, DRINK = "add Merlot", "drink Rioja"


def cellar(tmp_path, ways, more=""):
    folder = tmp_path / (ways.replace(" ", "+") or "safe")
    folder.mkdir(exist_ok=True)
    (folder / "target.toml").write_text(f"""
command = {json.dumps([sys.executable, "-I", "-S", str(TOOL)])}
env.CELLAR = "{ways}"
commands.add = {{ run = "add {{name}}", effect = "write", output = "none" }}
commands.drink = {{ run = "drink {{bottle}}", effect = "write", output = "none" }}
commands.list = {{ effect = "read", output = "json" }}
types.name.examples = ["Merlot", "Barolo"]
types.bottle = {{ kind = "id", ids = {{ read = "list", select = "$.bottles[*]" }} }}
{more}
""")
    return folder


def perturbed(folder, family, *steps):
    return planted.run(folder, planted.scenario(folder, "short", STOCK, *(steps or [ADD])), perturb=[family])


def saved_repro(tmp_path, run, finding):
    text, suffix = scenario_text(repro_of(finding, run.history(finding)))
    (path := tmp_path / f"repro{suffix}").write_text(text)
    return path


def bench(folder):
    return Bench.open(str(folder))
