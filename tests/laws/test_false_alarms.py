"""Behaviour that looks like a defect and is not, each beside the case that is one."""

import pytest

from planted import walk_script as walk

WRITES = 'commands.put = { run = "put {text}", effect = "write" }\n'


def failed(run):
    return {found.oracle for found in run.failed}


@pytest.mark.parametrize(("message", "fails"), [("Output is not to a terminal", False), ("No room", True)])
def test_a_refusal_for_want_of_a_terminal_is_only_a_smell(tmp_path, message, fails):
    script = f"echo x >log; echo '{message}' >&2; exit 1"
    run = walk(tmp_path, script, WRITES, {"run": ["put", "a"], "outcome": "any"})
    assert [found.fails for found in run.findings if found.oracle == "honest-outcome"] == [fails]


@pytest.mark.parametrize(
    ("changed", "effect", "fails"), [("index", "tidy", False), ("index", "read", True), ("log", "tidy", True)]
)
def test_a_refusal_that_rewrites_only_what_reads_rewrite_is_a_smell(tmp_path, changed, effect, fails):
    declarations = f'commands.get.effect = "{effect}"\nfiles.index = {{ glob = "index", volatile = true }}'
    step = {"run": ["put", "a"], "outcome": "any"}
    run = walk(tmp_path, f"echo x >{changed}; echo no >&2; exit 1", WRITES + declarations, step)
    assert [found.fails for found in run.findings if found.oracle == "honest-outcome"] == [fails]


@pytest.mark.parametrize(
    ("error", "fails"), [("EOFError: EOF when reading a line", False), ("KeyError: 'x'", True)]
)
def test_a_traceback_at_a_prompt_is_only_a_smell(tmp_path, error, fails):
    script = f"printf 'Traceback (most recent call last):\n  File \"a.py\", line 1\n{error}\n' >&2; exit 1"
    run = walk(tmp_path, script, "", {"run": ["put"], "outcome": "any"})
    assert [found.fails for found in run.findings if found.oracle == "crash"] == [fails]


@pytest.mark.parametrize(("value", "fails"), [("--list", False), ("list", True)])
def test_an_option_that_lands_in_a_slot_need_not_be_read_back(tmp_path, value, fails):
    claim = 'reads_back = [{ read = "get", select = "stdout", value = "{text}" }], effect'
    declarations = (
        WRITES.replace("effect", claim).replace('"put ', '"--put ') + 'commands.get.effect = "read"'
    )
    run = walk(tmp_path, "test $1 = --put && echo x >>a; echo other", declarations, f"--put {value}")
    assert ("round-trip" in failed(run)) == fails


@pytest.mark.parametrize(
    ("edit", "fails"), [("s/^z/Z/", False), (r"s/^\(.\{8\}\).*/\1/", True)], ids=["capitalised", "cut"]
)
def test_a_similar_name_may_change_its_case_as_the_plain_one_does(tmp_path, edit, fails):
    step = {
        "run": ["put", "zanegatxs"],
        "plain": {"text": "zupenumx"},
        "probes": ["substitution/plain"],
    }
    run = walk(tmp_path, f"echo $2 | sed '{edit}' >>a", WRITES, step)
    assert ("substitution" in failed(run)) == fails


@pytest.mark.parametrize(("content", "groups"), [("", 1), ("x", 2)])
def test_reads_that_each_make_an_empty_store_are_one_group(tmp_path, content, groups):
    declarations = 'commands.rows.effect = "read"\ncommands.schema.effect = "read"'
    run = walk(tmp_path, f"printf '{content}' >$1.db", declarations, "rows", "schema")
    assert len({found.group for found in run.failed}) == groups


@pytest.mark.parametrize(("name", "fails"), [("$(date +%s%N).log", False), ("one.log", True)])
def test_a_file_that_is_named_by_the_time_asks_for_a_mask(tmp_path, name, fails):
    run = walk(tmp_path, f"date +%s%N >{name}", "", "put")
    assert [found.fails for found in run.findings if found.oracle == "determinism"] == [fails]


@pytest.mark.parametrize(("kept", "fails"), [("/^.b.$/,$d", False), ("$d", True)])
def test_a_comment_goes_with_its_section(tmp_path, kept, fails):
    script = f"sed '{kept}' a.ini >new && mv new a.ini"
    stock = {"write": "a.ini", "text": "[a]\nx = 1\n[b]\ny = 2\n"}
    planted = {"mutate": "canary-comment", "files": "a.ini"}
    run = walk(tmp_path, script, WRITES + 'files.app.glob = "a.ini"', stock, planted, "put b")
    assert ("collateral" in failed(run)) == fails


@pytest.mark.parametrize(("argv", "fails"), [(["get"], False), (["list", "--json"], True)])
def test_an_error_envelope_is_promised_where_json_was_asked_for(tmp_path, argv, fails):
    declarations = """
    errors.envelope = { stream = "stdout", required = ["error"] }
    commands.get.output = "json"
    commands.list = { run = "list --json", output = "json" }
    """
    run = walk(tmp_path, "echo no >&2; exit 1", declarations, {"run": argv, "outcome": "any"})
    assert [found.fails for found in run.findings if found.oracle == "json-contract"] == [fails]


def test_undefined_for_an_unknown_setting_is_only_a_smell(tmp_path):
    declarations = 'commands.get = { run = "get {key}", effect = "read" }\n'
    declarations += 'types.key = { kind = "choice", examples = ["size"] }'
    script = 'test "$2" = size && echo 3 || echo undefined'
    run = walk(tmp_path, script, declarations, "get size", perturb=["values"])
    said = {found.inputs: found.fails for found in run.findings if found.oracle == "value-hygiene"}
    assert said == {("unlisted",): False, ("omitted",): True}


def test_a_write_may_skip_an_input_file_that_is_not_there(tmp_path):
    declarations = """
    commands.get.effect = "read"
    types.file.kind = "path"
    [commands.put]
    run = "put {file}"
    effect = "write"
    reads_back = [{ read = "get", select = "stdout | trim", value = "done" }]
    """
    script = 'case $1 in put) ! test -f "$2" || echo done >mark;; *) cat mark 2>/dev/null;; esac; true'
    run = walk(tmp_path, script, declarations, {"write": "a", "text": "a"}, "put a", perturb=["values"])
    said = {found.inputs: found.fails for found in run.findings if found.oracle == "round-trip"}
    assert said == {("absent",): False, ("folder",): True}


@pytest.mark.parametrize(("masked", "fails"), [(r"\d{4}", False), ("nothing", True)])
def test_files_with_varying_names_are_not_compared_after_later_writes(tmp_path, masked, fails):
    declarations = f"{WRITES}commands.tidy.effect = 'write'\nmasks.time.pattern = '{masked}'"
    script = 'case $1 in put) echo "$2" >1200.txt;; *) sed -i "s/|.*//" 1200.txt; echo >>log;; esac'
    odd = {"run": ["put", "Okra | end"], "plain": {"text": "Okra end"}}
    assert ("substitution" in failed(walk(tmp_path, script, declarations, odd, "tidy"))) == fails


@pytest.mark.parametrize("fails", [False, True])
def test_a_read_that_gives_names_in_lower_case_leaves_out_no_similar_name(tmp_path, fails):
    """The faulty one finds nothing where another name differs only in its case."""
    loses = 'test $(grep -cix "$name" names) = 1 || name=none' if fails else ":"
    script = f"""case $1 in
add) echo "$2" >>names; printf '{{"id": %s}}' $(wc -l <names) ;;
show) name=$(sed -n $2p names); {loses}; printf '{{"folder": "%s"}}' "$2-$name" | tr A-Z a-z ;;
esac"""
    declarations = """output = "json"
types.id.kind = "id"
commands.add = { run = "add {name}", effect = "write", mints = "$.id" }
commands.show = { run = "show {id}", effect = "read" }"""
    run = walk(tmp_path, script, declarations, "add kale", perturb=["similar-names"])
    assert any("other-case" in found.inputs for found in run.failed) == fails
