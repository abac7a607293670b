import os
from pathlib import Path

import pytest

from loopwalk.errors import HarnessError, InputError
from loopwalk.runner.bench import Bench
from loopwalk.target.digest import digest_of

PACKAGED = '[engine]\nnpm = "absent"\nrelease = "1.0.0"\nversion = { run = [], select = "stdout" }\n'


@pytest.mark.parametrize("given", ["tool/build", "tool/build/bin/main.sh", "linked", "tool/../tool/build"])
def test_a_local_build_stands_in_for_the_package_and_says_its_release(shell, given):
    shell.declare(PACKAGED, ["sh", "{engine}/bin/main.sh"])
    Path("linked").symlink_to(shell.put("build/bin/main.sh", "echo tool 3.1.4"))
    engine = shell.bench(Path(given)).engine
    assert (engine.root, engine.release) == (shell.folder / "build", "3.1.4")
    assert engine.digest and not (shell.cache / "engines").exists()


def test_a_local_program_replaces_the_one_on_path_and_has_no_digest(shell):
    program = shell.put("other", "#!/bin/sh\necho other", 0o755)
    shell.scenario("echo usual")
    run = shell.run(program)
    assert (run.traces[0].steps[0].result.value, run.provenance.engine.digest) == ("other\n", None)


def test_a_local_folder_that_would_not_be_used_is_refused(shell):
    with pytest.raises(InputError, match="which is not in it"):
        shell.bench(shell.temporary)
    with pytest.raises(InputError, match="no such file or folder"):
        shell.bench(Path("nowhere"))


def test_a_virtualenv_has_no_digest(shell):
    shell.declare(command=["tool"])
    shell.put("venv/bin/tool", "#!/bin/sh", 0o755)
    assert shell.bench(shell.folder / "venv").engine.digest
    shell.put("venv/pyvenv.cfg", "")
    assert shell.bench(shell.folder / "venv").engine.digest is None


@pytest.mark.parametrize(
    ("command", "more", "said"),
    [
        pytest.param(["no-such-tool"], "", "is not on PATH. Install it", id="not on PATH"),
        pytest.param(["./target.toml"], "", "is not executable", id="not executable"),
        pytest.param(["sh", "{target}/gone.sh"], "", "gone.sh is missing", id="a missing script"),
        pytest.param(["sh", "{engine}/a"], "", "needs a package", id="no package"),
        pytest.param(
            ["sh"],
            'engine.needs = ["no-such-tool"]',
            "engine.needs: no-such-tool is not on PATH",
            id="a missing helper",
        ),
        pytest.param(["sh"], 'engine.files = ["scr"]', "engine.files: scr is missing", id="a missing file"),
        pytest.param(["sh"], 'engine.npm = "a"', "say which release", id="no release"),
        pytest.param(
            ["sh"],
            'loop = "l"\nfacts.l.exec = ["echo", "[1]"]',
            "must be a list of objects",
            id="a bad loop fact",
        ),
    ],
)
def test_a_missing_engine_says_what_to_do(shell, command, more, said):
    shell.declare(more, command)
    [message] = shell.errors()
    assert said in message


def test_the_release_that_is_found_picks_the_command(shell):
    version = 'engine.version = { exec = ["echo", "1.5"], select = "stdout" }\n'
    shell.declare(f'{version}[[overrides]]\nreleases = "<2"\ncommand = ["echo", "old"]')
    assert shell.answers("call") == ["old call\n"]
    with pytest.raises(InputError, match=r"the one on PATH is 1\.5"):
        Bench.open(f"{shell.folder}@2.0")


def test_a_fact_that_cannot_be_read_names_its_place(shell):
    shell.declare('[facts.flood]\nexec = ["yes"]')
    with pytest.raises(HarnessError, match=r"target.toml:2: facts.flood: .* printed more than"):
        assert shell.bench().engine.facts


def test_a_digest_sees_each_sort_of_change(shell):
    file, other, link = shell.put("a/file", "1"), shell.put("b/file", "2"), shell.folder / "0"
    changes = [
        lambda: None,
        lambda: file.write_text("3"),
        lambda: file.chmod(0o755),
        lambda: other.rename(other.with_name("renamed")),
        (shell.folder / "empty").mkdir,
        lambda: link.symlink_to("a"),
        lambda: (link.unlink(), link.symlink_to("b")),
        lambda: (link.unlink(), link.symlink_to(".")),
    ]
    digests = [(change(), digest_of([shell.folder]))[1] for change in changes]
    assert len(set(digests) - {None}) == len(changes)
    os.utime(file, (1, 1))
    assert digest_of([shell.folder]) == digests[-1]
