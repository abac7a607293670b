"""Which tests and scenarios a set of files holds, in the common languages."""

import ast
import json
import posixpath
import re
import tomllib
import warnings
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from loopwalk.documents.names import MANIFEST, is_scenario_name
from loopwalk.validate.change import Change
from loopwalk.validate.scope import matcher

is_pytest_file = matcher(("test_*.py", "*_test.py"))

_DECLARATION = re.compile(
    r"^[ \t]*(?:"
    r"(?:async )?def (test\w*)"
    r"|func ((?:Test|Fuzz|Example)\w*)\("
    r"""|(?:it|test|specify|@test)(?:\.only)?[ (]\s*(?:"([^"\n]+)"|'([^'\n]+)'|`([^`\n]+)`)"""
    r"|#\[(?:\w+::)?test\b[^\]]*\]\s*(?:#\[[^\]]*\]\s*)*(?:pub )?(?:async )?fn (\w+)"
    r"|(?:@Test|\[Fact|\[Test)\b[^{;]{0,300}?(?:void|fun|Task) (\w+)"
    r"|(?:public )?(?:func(?:tion)? )?(test\w+)\s*\(\)\s*(?:\{|:|throws)"
    r")",
    re.MULTILINE,
)


class Item(NamedTuple):
    """A test or a scenario. Another with the same name or body is the same one, moved or renamed."""

    path: str
    name: str
    body: str
    within: str = ""  # enclosing classes, as in a pytest node id

    @property
    def label(self) -> str:
        return f"{self.path}::{self.within}{self.name}"


def tests_in(path: str, text: str, pattern: str = "") -> list[Item]:
    if pattern and (own := list(_declared(path, text, re.compile(pattern, re.MULTILINE)))):
        return own
    if path.endswith(".py"):
        try:
            with warnings.catch_warnings(action="ignore"):
                return list(_python_tests(path, ast.parse(text).body, ""))
        except (SyntaxError, ValueError, RecursionError):
            pass  # perhaps a newer Python's syntax
    return list(_declared(path, text, _DECLARATION))


def tests_before_and_after(
    change: Change, paths: list[str], pattern: str = ""
) -> tuple[list[Item], list[Item]]:
    old = [test for path, text in change.old_texts(paths).items() for test in tests_in(path, text, pattern)]
    return old, [test for path in paths for test in tests_in(path, change.new_text(path), pattern)]


def changed_tests(change: Change, paths: list[str]) -> list[Item]:
    """Those added or edited. One that was only moved or renamed is neither."""
    old, new = tests_before_and_after(change, paths)
    kept = {test.label for test in new}
    same = {(test.label, test.body) for test in old}
    moved = {test.body for test in old if test.label not in kept}
    return [test for test in new if (test.label, test.body) not in same and test.body not in moved]


def _scenarios(texts: Mapping[str, str]) -> list[Item]:
    return [
        Item(path, posixpath.splitext(posixpath.basename(path))[0], _meaning(path, text))
        for path, text in texts.items()
    ]


def scenarios_before_and_after(change: Change) -> tuple[list[Item], list[Item]]:
    paths = [path for path in change.files if path.endswith((".toml", ".json"))]
    if not paths:
        return [], []
    old = change.old_texts(path for path in paths if _is_scenario(path, change.at_base))
    new = {path: change.new_text(path) for path in paths if _is_scenario(path, change.on_disk)}
    return _scenarios(old), _scenarios(new)


def _is_scenario(path: str, everything: Collection[str]) -> bool:
    folder, name = posixpath.split(path)
    return path in everything and is_scenario_name(name) and posixpath.join(folder, MANIFEST) in everything


def _meaning(path: str, text: str) -> str:
    try:
        data = json.loads(text) if path.endswith(".json") else tomllib.loads(text)
        return json.dumps(data, sort_keys=True, default=str)
    except (ValueError, RecursionError):
        return text


def _python_tests(path: str, nodes: list[ast.stmt], within: str) -> Iterator[Item]:
    for node in nodes:
        if isinstance(node, ast.ClassDef):
            yield from _python_tests(path, node.body, f"{within}{node.name}::")
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name.startswith("test"):
            parts = [*node.decorator_list, node.args, *node.body]
            yield Item(path, node.name, " ".join(map(ast.dump, parts)), within)
        elif isinstance(node, ast.If | ast.Try | ast.With):
            yield from _python_tests(path, node.body, within)


def _declared(path: str, text: str, declaration: re.Pattern[str]) -> Iterator[Item]:
    found = list(declaration.finditer(text))
    for match, end in zip(found, [*(later.start() for later in found[1:]), len(text)], strict=False):
        yield Item(path, first_group(match), " ".join(text[match.end() : end].split()))


def first_group(found: re.Match[str]) -> str:
    return next(filter(None, found.groups()), found[0])
