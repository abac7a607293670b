import contextlib

import pytest

from onboarding.driving import EXAMPLE, HERE, Made, init, python


@contextlib.contextmanager
def apart(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOOPWALK_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("GITHUB_STEP_SUMMARY", raising=False)
        yield


# With a wider scope, the tests of other folders would install their engines again.
@pytest.fixture(scope="module", autouse=True)
def private_cache(tmp_path_factory):
    with apart(tmp_path_factory):
        yield


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def notes(tmp_path_factory) -> Made:
    """The tutorial's tool: random ids in prose, timestamps, and state in HOME."""
    commands = (EXAMPLE / "commands.txt").read_text()
    with apart(tmp_path_factory):
        return init(tmp_path_factory.mktemp("notes"), commands, "--", *python(EXAMPLE / "notes.py"))


@pytest.fixture(scope="session")
def jar(tmp_path_factory) -> Made:
    """A shell script with one of each habit. It logs every call that it gets."""
    folder = tmp_path_factory.mktemp("jar")
    (folder / "calls").touch()
    commands = f"export JAR_LOG={folder}/calls\n" + (HERE / "jar.txt").read_text()
    with apart(tmp_path_factory):
        return init(folder, commands, "--writable", "calls", "sh", str(HERE / "jar.sh"))
