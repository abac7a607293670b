"""The examples in docs/triage.md and docs/releases.md do what the pages say."""

import os
import sys
from pathlib import Path

from markdown_it import MarkdownIt

import planted
from api.pages import blocks
from triage.front import sh

DOCS = Path(__file__).parents[2] / "docs"
PATH = f"{Path(sys.executable).parent}:{os.environ['PATH']}"


def example(page, language):
    [found] = [
        token.content for token in MarkdownIt().parse((DOCS / page).read_text()) if token.info == language
    ]
    return found


def test_the_triage_examples(tmp_path, capsys):
    folder = planted.target(tmp_path, "lowers-values").rename("qa")
    ended = sh("set -e\n" + example("triage.md", "sh"), PATH=PATH)
    assert ended.status == 0, ended
    assert Path("bug.md").is_file() and os.access("repro.sh", os.X_OK)
    assert [path.read_text() for path in folder.glob("held/*.toml")] == [example("triage.md", "toml")]
    exec(example("triage.md", "python"), {})
    assert capsys.readouterr().out == "still fails\n"


def test_the_compare_example(tmp_path):
    folder = planted.target(tmp_path).rename("qa")
    (folder / "tasks.toml").unlink()  # the examples are about `settings`
    faulty = "import os\nos.environ['PLANTED_FAULTS'] = 'lowers-values'\n"
    Path("old.py").write_text(faulty + (folder / "todo.py").read_text())
    plain, explored, accepting = (sh(f"set -e\n{block}", PATH=PATH) for block in blocks("releases.md", "sh"))
    assert plain.status == 0 and "does not give its value back" in plain.out
    assert explored.status == 0 and "generated walks from seed 1" in explored.out
    assert accepting.status == 0 and "FAILED" in accepting.out
    assert accepting.out.endswith("- Settings keep their capitals. (`get`, `set`)\n")
