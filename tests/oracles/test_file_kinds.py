"""A kind's format, private stores, and kinds under HOME or inside an ignored folder."""

import pytest

from compare.worlds import layout
from loopwalk.mutations import BUILT_IN
from oracles import shelf

# `put` rewrites the file whole, so it drops whatever a user added.
PUT = """case $1 in
  put) mkdir -p "$(dirname "$F")"; printf '[notes]\\ntext = "%s"\\n' "$2" > "$F" ;;
  show) grep -q '^text' "$F" && cat "$F" || $KEEP ;;
esac"""
MUTATING = ["canaries", "twins", "other-twins", "damage"]


def walk(folder, kind, *steps, path="config", otherwise="true", more="", perturb=()):
    declared = f"""{more}
files.config = {{ glob = "{path}", {kind} }}
[commands.put]
run = "put {{text}}"
effect = "write"
reads_back = [{{ file = "{path}", select = "text", test = "contains", value = "{{text}}" }}]"""
    script = f"F={path}; {PUT}".replace("$KEEP", otherwise)
    return shelf.walk(shelf.target(folder, declared, script=script), *steps, perturb=perturb)


def tried(run):
    steps = (step for record in run.traces[0].steps for branch in record.branches for step in branch.steps)
    return {(made.id, made.keeps) for step in steps for made in step.mutated}


@pytest.mark.parametrize(("kind", "causes"), [('format = "toml"', ["unparsable"]), ("keeps = []", [])])
def test_the_format_decides_how_a_file_is_parsed(tmp_path, kind, causes):
    assert [finding.cause[0] for finding in walk(tmp_path, kind, "put a", 'put a"b').failed] == causes


def test_a_format_overrides_the_suffix(tmp_path):
    assert not walk(tmp_path, 'format = "text"', "put a", 'put a"b', path="config.toml").failed


def test_a_source_reads_a_file_in_its_format(tmp_path):
    quantity = """quantities.text.sources = [
    { file = "config", select = "$.notes.text" },
    { read = "show", select = "stdout | match '\\"(.*)\\"'" }]"""
    assert walk(tmp_path, 'format = "toml"', "put a", more=quantity).oracles["agreement"].checked == 1


@pytest.mark.parametrize("path", ["config", "~/.config/tool/rc", ".git/config"])
def test_the_format_decides_which_mutations_fit_wherever_the_file_is(tmp_path, path):
    def run(kind):
        steps, ignored = ("put a", "put b"), 'state.ignore = [".git/"]'
        first = {"write": path, "text": '[notes]\ntext = "x"\n'}
        return walk(tmp_path, kind, first, *steps, path=path, more=ignored, perturb=["canaries"])

    parsed = run('format = "toml", keeps = ["canary"]')
    assert ("canary-remark", True) in tried(parsed) - tried(run('format = "text"'))
    assert {finding.oracle for finding in parsed.findings if finding.oracle != "untyped-success"} == {
        "collateral"
    }


def test_a_private_store_gets_only_damage_and_only_a_crash_is_told(tmp_path):
    def found(kind, otherwise):
        first = {"write": "config", "text": '[notes]\ntext = "x"\n'}
        steps = first, "show", "put a"
        run = walk(tmp_path, f'format = "toml", {kind}', *steps, otherwise=otherwise, perturb=MUTATING)
        findings = (finding for finding in run.findings if finding.oracle != "untyped-success")
        return {keeps for _, keeps in tried(run)}, {
            (finding.oracle, finding.severity) for finding in findings
        }

    others = [made.id for made in BUILT_IN if not made.keeps and made.id not in ("empty", "delete")]
    only = f"skip = {others}"
    assert ("crash", "violation") in found(only, "kill -SEGV $$")[1]
    assert ("silent-damage", "smell") in found(only, "true")[1]
    assert found(f"private = true, {only}", "kill -SEGV $$") == ({False}, {("crash", "smell")})
    assert found(f"private = true, {only}", "true") == ({False}, set())


def test_a_step_that_must_work_fails_even_on_a_damaged_store(tmp_path):
    steps = "put a", {"mutate": "empty", "files": "config"}, {"run": ["show"]}
    run = walk(tmp_path, "private = true", *steps, otherwise="kill -SEGV $$")
    assert [finding.oracle for finding in run.failed] == ["expectation"]


def test_a_kind_is_an_exception_only_to_the_folder_that_it_is_declared_in():
    rules = layout("""state.ignore = [".git/", "**/*.lock", "cache/"]
files.refs.glob = ".git/refs/**"
files.docs.glob = "**/*.md" """)
    names = [".git/refs/notes/a", ".git/refs/a.lock", ".git/index", "cache/a.md", "a.md"]
    assert list(filter(rules.watched, names)) == [".git/refs/notes/a", "a.md"]
    assert list(filter(rules.ignores_all_in, [".git", ".git/refs", ".git/objects"])) == [".git/objects"]
