"""Which program is tested and who is blamed, with real npm and pip and a registry on loopback."""

import os
import shutil
import tomllib
from pathlib import Path

import pytest

from install.registry import serving
from loopwalk.errors import HarnessError, InputError
from loopwalk.runner.bench import Bench
from loopwalk.target.install import installed

pytestmark = pytest.mark.qa

CALL = {"run": []}
BUILT = {
    "files": {"cli.js": "#!/usr/bin/env node\nrequire('./built.js')"},
    "scripts": {"postinstall": "echo 'console.log(7)' > built.js"},
}


@pytest.fixture(autouse=True)
def registry(shell, monkeypatch):
    for name in [name for name in os.environ if name.lower().startswith(("pip_", "npm_config_"))]:
        monkeypatch.delenv(name)
    with serving() as registry:
        settings = shell.put("../user.npmrc", f"registry={registry.address}\ncache={shell.root}/npm-cache")
        monkeypatch.setenv("npm_config_userconfig", str(settings))
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
        monkeypatch.setenv("PIP_INDEX_URL", f"{registry.address}/simple")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        shell.scenario(CALL)
        yield registry


def declare(shell, kind, name, release="1.0.0", more="", command=None):
    shell.declare(f'[engine]\n{kind} = "{name}"\nrelease = "{release}"\n{more}', command or [name])


def printed(shell):
    return str(*shell.answers()).strip()


def test_a_namesake_on_path_is_never_run(shell, registry):
    registry.npm(
        "git", "1.0.0", bin=None, directories={"bin": "tools"}, files={"tools/got": "#!/bin/sh\necho own"}
    )
    declare(shell, "npm", "git", more="dependencies = false")
    [error] = shell.errors()
    assert "target.toml:1: command: git 1.0.0 has no program git. Name one that it installs: got." in error
    for command in (["got"], ["sh", "-c", "got"], ["nice", "got"]):
        declare(shell, "npm", "git", more="dependencies = false", command=command)
        assert printed(shell) == "own"
    shutil.rmtree(*shell.cache.rglob(".bin"))
    next(shell.cache.glob("engines/npm/*.json")).unlink()  # as an older loopwalk left it
    assert printed(shell) == "own"
    declare(shell, "npm", "git", more='dependencies = false\nneeds = ["git"]')
    assert shell.bench().engine.command == (shutil.which("git"),)


def test_a_namesake_in_a_dependency_or_among_the_packages_files_is_never_run(shell, registry):
    registry.npm("aaa", "9.0.0", bin={"tool": "cli.js"})
    registry.npm("tool", "1.0.0", {"bin/tool": "#!/bin/sh"}, dependencies={"aaa": "9.0.0"})
    declare(shell, "npm", "tool")
    assert printed(shell) == "1.0.0"
    Path(shell.bench().engine.command[0]).unlink()  # which would leave bin/tool to be found
    assert printed(shell) == "1.0.0"


def test_a_python_package_can_be_installed_alone(shell, registry):
    registry.pypi("tool", "1.0.0", requires=["absent"])
    declare(shell, "pypi", "tool", more="dependencies = false")
    assert printed(shell) == "1.0.0"


def test_a_range_or_a_tag_is_the_release_that_it_stands_for_today(shell, registry):
    registry.npm("tool", "1.2.7")
    older = 'dependencies = false\n[[overrides]]\nreleases = "1.2.7"\ndescription = "older"'
    declare(shell, "npm", "tool", "latest", older)
    engine = shell.bench().engine
    assert (engine.release, engine.spec.description) == ("1.2.7", "older")
    registry.npm("tool", "3.0.0")
    run = shell.run()
    assert (run.provenance.engine.release, run.traces[0].steps[0].result.value) == ("3.0.0", "3.0.0\n")
    assert Bench.open(f"{shell.folder}@1.2").engine.release == "1.2.7"
    with pytest.raises(InputError, match=r"(?s)ETARGET.*@git:main"):
        Bench.open(f"{shell.folder}@main")
    registry.asked.clear()
    assert Bench.open(f"{shell.folder}@1.2.7").engine.root == engine.root and not registry.asked


def test_init_writes_down_the_release_that_it_learnt_from(shell, registry):
    for version in ("1.0", "1.5", "2.0"):
        registry.pypi("tool", version)
    Path("commands").write_text("tool show")
    words = ("--package", "pypi:tool<2", "--no-install-scripts", "--calls", "20", "--no-warm")
    assert "tool@<2 is release 1.5" in shell.cli("init", "tool", "-c", "commands", *words)[1]
    engine = tomllib.loads(Path("qa/target.toml").read_text())["engine"]
    assert engine == {"pypi": "tool", "release": "1.5", "install_scripts": False}


def test_a_requirement_beside_the_package_cannot_replace_it(shell):
    declare(shell, "npm", "@acme/tool", more='with = ["@acme/tool@2"]')
    [error] = shell.errors()
    assert "engine.with[0]: '@acme/tool@2' would replace the package" in error


@pytest.mark.parametrize(("kind", "release"), [("npm", "npm:other@1"), ("npm", "a.tgz"), ("pypi", "^1.2")])
def test_what_is_no_release_is_refused_before_the_registry_is_asked(shell, registry, kind, release):
    declare(shell, kind, "tool", release)
    [error] = shell.errors()
    assert f"target.toml:4: engine.release: {release!r} is not a release" in error and not registry.asked


def test_a_package_that_needs_its_install_script_says_so(shell, registry):
    registry.npm("tool", "1.0.0", **BUILT)
    declare(shell, "npm", "tool")
    run = shell.run()
    assert (run.verdict, run.findings) == ("inconclusive", ())
    assert "scripts of tool were not run" in run.doubts[0].message
    declare(shell, "npm", "tool", more="install_scripts = false")
    assert shell.run().verdict == "failed"
    assert not list(shell.cache.rglob("built.js"))
    declare(shell, "npm", "tool", more="install_scripts = true\ndependencies = false")
    assert printed(shell) == "7"


def test_only_a_failure_that_names_a_dependency_is_put_down_to_its_script(shell, registry):
    registry.npm("addon", "1.0.0", main="cli.js", **BUILT)
    program = "#!/usr/bin/env node\neval(process.argv[2])"
    registry.npm("tool", "1.0.0", {"cli.js": program}, dependencies={"addon": "1.0.0"})
    declare(shell, "npm", "tool")
    for code, verdict in [
        ("console.log(1)", "passed"),
        ("null.own", "failed"),
        ("require('addon')", "inconclusive"),
        ("console.error('addon is not built'); process.exit(1)", "inconclusive"),
    ]:
        shell.scenario({"run": [code]})
        assert shell.run().verdict == verdict, code
    declare(shell, "npm", "tool", more="install_scripts = true")
    assert shell.answers("require('addon')") == [7]


def test_a_source_release_is_built_only_when_that_is_allowed(shell, registry):
    registry.pypi("tool", "1.0.0", requires=["part"])
    registry.pypi("part", "2.0", source_only=True)
    declare(shell, "pypi", "tool")
    with pytest.raises(InputError, match=r"(?s)No sources permitted for part.*install_scripts = true"):
        shell.bench()
    declare(shell, "pypi", "tool", more="install_scripts = true")
    assert printed(shell) == "1.0.0"


@pytest.mark.parametrize(
    ("status", "raised", "said"),
    [
        (200, InputError, r"requires a different Python \(.* not in: '>=4'\)"),
        (401, HarnessError, "401 Client Error"),
    ],
)
def test_the_installers_own_reason_is_shown(shell, registry, status, raised, said):
    registry.pypi("tool", "1.0.0", python="&gt;=4")
    registry.status = status
    declare(shell, "pypi", "tool")
    with pytest.raises(raised, match=said) as caught:
        shell.bench()
    assert "Traceback" not in str(caught.value) and "does not have" not in str(caught.value)


def test_the_projects_npm_settings_choose_the_registry(shell, registry):
    registry.npm("@acme/tool", "1.0.0")
    declare(shell, "npm", "@acme/tool", more="dependencies = false", command=["tool"])
    assert printed(shell) == "1.0.0"
    with serving() as private:
        private.npm("@acme/tool", "1.0.0", {"cli.js": "#!/bin/sh\necho private"})
        shell.put("../package.json", "{}")
        shell.put("../.npmrc", f"@acme:registry={private.address}")
        assert printed(shell) == "private"
    assert not list(shell.cache.rglob(".npmrc"))


def test_a_broken_environment_is_installed_again(shell, registry, monkeypatch):
    registry.pypi("tool", "1.0.0")
    declare(shell, "pypi", "tool")

    def notices():
        heard = []
        Bench.open(str(shell.folder), listen=heard.append)
        assert printed(shell) == "1.0.0"
        return " ".join(notice.text for notice in heard)

    assert "first use" in notices()
    assert notices() == ""
    monkeypatch.setenv("LOOPWALK_CACHE_DIR", str(shell.cache.rename("moved")))
    assert "again, because the cache has moved" in notices()
    [folder] = installed()
    Path(f"{folder}.json").unlink()  # as an older loopwalk left it
    (folder / "bin/python").unlink()
    (folder / "bin/python").symlink_to(shell.root / "removed")
    assert "again, because the Python that it was made with is gone" in notices()
