"""Run mutmut over one part of loopwalk, in a scratch copy, and list the mutants that no test notices.

    .venv/bin/pip install mutmut==3.10.0
    .venv/bin/python benchmarks/mutants.py comparison|oracles|classifier|ledger [MUTANT ...]

A MUTANT is a name from an earlier list, or a glob such as '*.x_crash__*'. Only tests that start no process
are run. mutmut changes the bodies of functions, so tables and patterns at the top of a module stay whole.
"""

import argparse
import ast
import os
import shutil
import sys
from collections import Counter
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import tomlkit

ROOT = Path(__file__).resolve().parents[1]


class Part(NamedTuple):
    sources: str  # globs
    tests: str
    left_out: str  # words in the ids of tests that start a process, or that are slow and generated


PARTS = {
    "comparison": Part(
        "loopwalk/compare/*.py loopwalk/formats/sqlite.py loopwalk/model/comparisons.py",
        "compare/test_*.py model/test_selectors.py",
        "test_whole_runs test_any_",
    ),
    "oracles": Part(
        "loopwalk_oracles/*.py",
        "oracles/test_*.py",
        "test_controls test_faults test_inverse test_judging test_long_walks test_plugins test_properties",
    ),
    "classifier": Part(
        "loopwalk/execute/classify.py loopwalk/execute/outputs.py loopwalk/execute/crash_patterns.py "
        "loopwalk/documents/strict_json.py",
        "walk/test_classifier.py walk/test_signs.py",
        "test_any_",
    ),
    "ledger": Part(
        "loopwalk/ledger/*.py loopwalk/ledger/adapters/folder.py",
        "ledger/test_*.py",
        "test_forges test_manual test_stamp test_strays [gitlab "
        "eight_writers killed_writer kernel_cuts a_client_ a_variable_is_used a_missing_token",
    ),
}


def undecorated(source: str) -> str:
    """mutmut skips decorated functions, so `@wrap def f` becomes `def f` and then `f = wrap(f)`."""
    lines = source.split("\n")
    functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    for function in sorted(functions, key=lambda node: -node.lineno):
        if function.decorator_list:
            wrapped = function.name
            for decorator in map(ast.unparse, reversed(function.decorator_list)):
                # A cache would be full before the mutant is switched on.
                wrapped = wrapped if "cache" in decorator else f"{decorator}({wrapped})"
            lines.insert(function.end_lineno, f"{' ' * function.col_offset}{function.name} = {wrapped}")
            del lines[function.decorator_list[0].lineno - 1 : function.lineno - 1]
    return "\n".join(lines)


def found(folder: str, globs: str) -> list[str]:
    return [str(path) for glob in globs.split() for path in sorted(Path(folder).glob(glob))]


def lay_out(part: Part) -> None:
    for origin, copy in (("qa", "src"), ("oracles", "src"), ("tests", "tests")):
        shutil.copytree(ROOT / origin, copy, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)
    sources = found("src", part.sources)
    for path in map(Path, sources):
        path.write_text(undecorated(path.read_text()))
    wanted = " and ".join(f"not {word}" for word in part.left_out.split())
    tests = [path for path in found("tests", part.tests) if Path(path).stem not in part.left_out.split()]
    quick = ["-p", "no:cacheprovider", "--assert=plain", "--tb=no", f"--basetemp={Path.cwd() / 'temporary'}"]
    project = tomlkit.parse((ROOT / "pyproject.toml").read_text())
    project["tool"]["pytest"]["ini_options"]["markers"].append("xdist_group")  # no plugin is loaded
    project["tool"]["mutmut"] = {
        "source_paths": ["src"],
        "only_mutate": sources,
        "pytest_add_cli_args": quick,
        "pytest_add_cli_args_test_selection": ["-m", "not qa", "-k", wanted, *tests],
        "use_git_change_detection": False,
    }
    Path("pyproject.toml").write_text(tomlkit.dumps(project))


def stay_on_loopback(event: str, arguments: tuple) -> None:
    """A mutant may make any address out of a test's own."""
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        raise OSError(f"a mutant may not contact {arguments[0]}")


def measure(names: list[str]) -> None:
    # mutmut reads its settings from the working directory.
    from mutmut.__main__ import cli, collect_source_file_mutation_data
    from mutmut.mutation.diff_apply import get_diff_for_mutant
    from mutmut.stats import status_by_exit_code

    cli(["run", "--max-children", "1", *names], standalone_mode=False)
    counts = Counter({"killed": 0, "survived": 0, "timeout": 0})
    for file, name, code in collect_source_file_mutation_data(mutant_names=names)[0]:
        counts[status := status_by_exit_code[code]] += 1
        if status != "killed":
            print(f"{name}: {status}")
            diff = get_diff_for_mutant(name, path=file.path).split("\n")[2:]
            print(*(f"  {line[0]} {line[1:].strip()}" for line in diff if line[0] in "+-"), sep="\n")
    print(*(f"{status} {count}" for status, count in counts.items()), f"total {counts.total()}", sep=", ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("names", nargs="*", metavar="MUTANT")
    options = parser.parse_args()
    os.environ.update(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", no_proxy="*")
    sys.addaudithook(stay_on_loopback)
    with TemporaryDirectory() as scratch, chdir(scratch):
        lay_out(PARTS[options.part])
        measure(options.names)


if __name__ == "__main__":
    main()
