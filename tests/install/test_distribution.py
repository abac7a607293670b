"""loopwalk itself, installed as a user would install it."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
SOURCES = ("qa", "oracles", "scenarios", "fixtures")


def sh(*argv, **more):
    done = subprocess.run(list(map(str, argv)), capture_output=True, text=True, **more)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.qa
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_it_runs_outside_the_checkout(shell, origin):
    source, venv = shell.root / "source", shell.root / "mon café"
    for name in SOURCES:
        shutil.copytree(CHECKOUT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(CHECKOUT / name, source)
    pip = (sys.executable, "-m", "pip", "--quiet")
    sh(sys.executable, "-m", "venv", "--without-pip", venv)
    install = (*pip, "--python", venv / "bin/python", "install", "--no-compile")
    if origin == "wheel":
        sh(*pip, "wheel", "--no-deps", source)
        sh(*install, "--constraint", CHECKOUT / "constraints.txt", *shell.root.glob("*.whl"))
    else:
        for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--no-verify", "-m", "Start"]):
            sh("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments, cwd=source)
        # The wheel has shown that the declared dependencies are enough, so here ours are borrowed.
        sh(*install, "--no-deps", f"git+{source.as_uri()}")
        (next(venv.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    shutil.rmtree(source)
    assert "PASSED" in sh(venv / "bin/loopwalk", "run", "git")
    where = "from loopwalk.target.load import load_target; print(load_target('gsd').fixtures)"
    fixtures = Path(sh(venv / "bin/python", "-c", where).strip())
    assert fixtures.is_relative_to(venv) and any(fixtures.iterdir())
