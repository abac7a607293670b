"""Real installs of small packages, into an empty cache."""

import json
import socket

import pytest

from loopwalk.errors import HarnessError, InputError
from loopwalk.runner.bench import Bench
from loopwalk.target.install import installed
from target.shell import on_small_disk

pytestmark = pytest.mark.qa

SEMVER = 'npm = "semver"\nrelease = "7.6.3"\n'
SOURCES = {
    "npm": (SEMVER, ["semver", "--help"], "7.6.3"),
    "npm alone": (f"{SEMVER}dependencies = false", ["node", "{engine}/bin/semver.js", "--help"], "7.6.3"),
    "PyPI": ('pypi = "pyflakes"\nrelease = "3.2.0"', ["pyflakes", "--version"], "3.2.0"),
    "conda-forge": ('conda = "ripgrep"\nrelease = "14.1.1"', ["rg", "--version"], "14.1.1"),
}


@pytest.fixture
def unplugged(monkeypatch):
    """A context in which every client is sent to a loopback port of ours, where nothing listens."""

    def unplug(patch):
        for name in ("http_proxy", "https_proxy", "all_proxy", "npm_config_registry", "pip_index_url"):
            patch.setenv(name, address)
            patch.setenv(name.upper(), address)
        for name in ("no_proxy", "NO_PROXY", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS"):
            patch.setenv(name, "")
        patch.setenv("npm_config_cache", "npm-cache")

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
        yield unplug


@pytest.mark.parametrize("source", SOURCES)
def test_the_first_use_needs_the_network_and_no_later_one_does(shell, monkeypatch, unplugged, source):
    declared, command, release = SOURCES[source]
    monkeypatch.setenv("LOOPWALK_CACHE_DIR", str(shell.root / "mon caché"))
    shell.declare(f"[engine]\n{declared}", command)
    with monkeypatch.context() as patch, pytest.raises(HarnessError, match="To do without the registry"):
        unplugged(patch)
        shell.bench()
    assert not installed()
    digest = shell.bench().engine.digest
    unplugged(monkeypatch)
    assert release in json.dumps(shell.answers({"run": []}))
    assert digest and shell.bench().engine.digest == digest


@pytest.mark.parametrize("source", ["npm", "PyPI", "conda-forge"])
def test_a_release_that_does_not_exist_is_bad_input(shell, source):
    shell.declare(f"[engine]\n{SOURCES[source][0]}", SOURCES[source][1])
    with pytest.raises(InputError, match=r"No matching|No candidates"):
        Bench.open(f"{shell.folder}@0.0.77")


def test_a_range_on_conda_forge_is_reported_as_its_release(shell):
    shell.declare('[engine]\nconda = "ripgrep"\nrelease = ">=14.1,<14.1.1"\ndependencies = false', ["rg"])
    engine = shell.bench().engine
    assert [record.name.rsplit("-", 1)[0] for record in engine.root.glob("conda-meta/*.json")] == [
        "ripgrep-14.1.0"
    ]
    assert engine.release == "14.1.0"
    assert (engine.root / "bin/rg").stat().st_nlink == 1  # so no later installation changes its ctime


def test_pins_and_extras_are_installed_and_each_set_has_its_own_copy(shell):
    command = ["python", "-c", "import click, dotenv; print(click.__version__)"]
    roots = set()
    for pin, version in [("click==7.1.2", "7.1.2"), ("click>7.1,<7.1.2", "7.1.1")]:
        shell.declare(f'[engine]\npypi = "python-dotenv[cli]"\nrelease = "0.19.1"\nwith = ["{pin}"]', command)
        assert shell.answers({"run": []}) == [f"{version}\n"]
        roots.add(shell.bench().engine.root)
    assert len(roots) == 2


@pytest.mark.parametrize(
    ("source", "requirement", "command", "said"),
    [
        ("npm", "which@4.0.0", ["node-which", "semver"], ".bin/semver"),
        ("npm alone", "which@4.0.0", ["node-which", "semver"], ".bin/semver"),
        ("conda-forge", "jq ==1.7.1", ["jq", "--version"], "jq-1.7.1"),
    ],
)
def test_other_registries_install_what_is_asked_beside_the_package(shell, source, requirement, command, said):
    shell.declare(f'[engine]\n{SOURCES[source][0]}\nwith = ["{requirement}"]', command)
    assert said in shell.answers({"run": []})[0]


def test_requirements_that_conflict_are_bad_input(shell):
    shell.declare(f'[engine]\n{SOURCES["PyPI"][0]}\nwith = ["pyflakes<3"]', ["pyflakes"])
    with pytest.raises(InputError, match=r"(?s)ResolutionImpossible.*The user requested pyflakes<3"):
        shell.bench()


def test_the_entry_point_of_an_npm_package_comes_before_its_other_files_and_its_runtime(shell):
    runtime = 'runtime = { program = "node", conda = "nodejs", versions = ">=20" }'
    shell.declare(f'[engine]\nnpm = "npm"\nrelease = "9.2.0"\n{runtime}', ["npm", "--version"])
    assert shell.answers({"run": []}) == ["9.2.0\n"]


def test_a_full_disk_during_an_install(shell):
    shell.declare(f"[engine]\n{SEMVER}dependencies = false", SOURCES["npm alone"][1])
    status, printed = shell.cli(under=on_small_disk(shell.cache, "64k"))
    assert status == 3 and "no space left on device" in printed.lower()
