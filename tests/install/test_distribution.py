"""loopwalk itself, installed as a user would install it."""

import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest

from loopwalk.storage import cache_dir
from loopwalk.target.install import engines_folder

CHECKOUT = Path(__file__).parents[2]
SOURCES = ("qa", "oracles", "scenarios", "fixtures")
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
PIP = (sys.executable, "-m", "pip", "--quiet")
USERS_CACHE, DOWNLOADS = cache_dir(), engines_folder() / "downloads"


def sh(*argv, **more):
    done = subprocess.run(list(map(str, argv)), capture_output=True, text=True, **more)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_of_source(shell):
    source = shell.root / "source"
    for name in SOURCES:
        shutil.copytree(CHECKOUT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(CHECKOUT / name, source)
    return source


def assert_it_works(venv, data_in=None):
    assert "PASSED" in sh(venv / "bin/loopwalk", "run", "git", "settings")
    where = "from loopwalk.target.load import load_target; print(load_target('gsd').fixtures)"
    fixtures = Path(sh(venv / "bin/python", "-c", where).strip())
    assert fixtures.is_relative_to(data_in or venv) and any(fixtures.iterdir())


@pytest.mark.qa
@pytest.mark.parametrize("end", ["newest", "oldest"])
def test_the_wheel_works_at_both_ends_of_the_declared_ranges(shell, monkeypatch, end):
    python, pins = "python", []
    if end == "oldest":
        python = f"python {PROJECT['requires-python'].removeprefix('>=')}.*"
        pins = [requirement.replace(">=", "==") for requirement in PROJECT["dependencies"]]
    prefix, venv = shell.root / "python", shell.root / "mon café"
    sh(sys.executable, "-m", "loopwalk.target.conda", python, prefix, DOWNLOADS)
    sh(prefix / "bin/python", "-m", "venv", venv)
    sh(*PIP, "wheel", "--no-deps", copy_of_source(shell))
    shutil.rmtree(shell.root / "source")
    sh(venv / "bin/python", "-m", "pip", "install", "-q", "--no-compile", *shell.root.glob("*.whl"), *pins)
    minor = int(sh(venv / "bin/python", "-c", "import sys; print(sys.version_info.minor)"))
    assert minor == 11 if end == "oldest" else minor > 13

    assert_it_works(venv)
    monkeypatch.setenv("LOOPWALK_CACHE_DIR", str(USERS_CACHE))  # so that GSD is installed only once
    assert "PASSED" in sh(venv / "bin/loopwalk", "run", "gsd", "brownfield", "--no-cache")
    Path("loopwalk.toml").write_text('[run]\ntarget = "git"\nscenarios = ["settings"]\nexplore_calls = 150\n')
    assert "2 passed" in sh(
        venv / "bin/pytest", "-m", "qa", "--loopwalk-perturb", "--loopwalk-html", "a.html"
    )


@pytest.mark.qa
def test_it_installs_from_a_git_address(shell):
    source, venv = copy_of_source(shell), shell.root / "mon café"
    sh(sys.executable, "-m", "venv", "--without-pip", venv)
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--no-verify", "-m", "Start"]):
        sh("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments, cwd=source)
    # The wheel has shown that the declared dependencies are enough, so here ours are borrowed.
    sh(*PIP, "--python", venv / "bin/python", "install", "--no-deps", f"git+{source.as_uri()}")
    (next(venv.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    shutil.rmtree(source)
    assert_it_works(venv)


@pytest.mark.qa
@pytest.mark.parametrize("editable", [False, True], ids=["built into a wheel", "installed in place"])
def test_a_source_release_finds_its_bundled_targets(shell, editable):
    venv = shell.root / "mon café"
    sh(sys.executable, "-m", "build", "--sdist", "--outdir", shell.root, copy_of_source(shell))
    shutil.rmtree(shell.root / "source")
    sh("tar", "-xf", *shell.root.glob("*.tar.gz"), cwd=shell.root)
    [source] = shell.root.glob("loopwalk-*/")
    sh(sys.executable, "-m", "venv", "--without-pip", venv)
    sh(*PIP, "--python", venv / "bin/python", "install", "--no-deps", *["--editable"] * editable, source)
    (next(venv.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert_it_works(venv, source if editable else venv)
