import pytest

from onboarding.driving import EXAMPLE, HERE, Made, init, python


@pytest.fixture(scope="package", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOOPWALK_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("GITHUB_STEP_SUMMARY", raising=False)
        yield


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="package")
def notes(tmp_path_factory) -> Made:
    """The tutorial's tool: random ids in prose, timestamps, and state in HOME."""
    commands = (EXAMPLE / "commands.txt").read_text()
    return init(tmp_path_factory.mktemp("notes"), commands, "--", *python(EXAMPLE / "notes.py"))


@pytest.fixture(scope="package")
def jar(tmp_path_factory) -> Made:
    """A shell script with one of each habit. It logs every call that it gets."""
    folder = tmp_path_factory.mktemp("jar")
    (folder / "calls").touch()
    commands = f"export JAR_LOG={folder}/calls\n" + (HERE / "jar.txt").read_text()
    return init(folder, commands, "--writable", "calls", "sh", str(HERE / "jar.sh"))
