"""Tools that work in folders, and keep folders as their state."""

import contextlib

from onboarding.driving import init, invoke

STASH = """
case $1 in
  --help) echo "stash: usage: stash init|put|list" >&2; exit 1 ;;
  init) mkdir "$HOME/.stash" && echo Ready ;;
  put) [ -n "$2" ] || { echo "usage: stash put NAME" >&2; exit 1; }
    echo "$2" >> "$HOME/.stash/names" ;;
  list) [ -d "$HOME/.stash" ] && cat "$HOME/.stash/names" 2>/dev/null ;;
  *) exit 2 ;;
esac
"""


def test_a_tool_that_works_in_a_folder_is_called_there(tmp_path):
    (tmp_path / "box.sh").write_text(
        'case $1 in new) mkdir "$2" && : > "$2/items" ;;\n'
        'add) [ -f items ] && echo "$2" >> items ;; list) cat items ;; esac'
    )
    made = init(tmp_path, "new shed\ncd shed\nadd 'Red hat'\nlist", "sh", "box.sh")
    assert made.commands["add"]["cwd"] == "shed" and made.commands["add"]["reads_back"]
    assert made.target["setup"] == [{"run": ["new", "shed"]}]
    assert not made.violations()


def test_an_empty_folder_that_the_user_makes_later_is_kept(tmp_path):
    (tmp_path / "stash.sh").write_text(STASH)
    made = init(tmp_path, "stash init\nmkdir sub && cd sub\nstash put poem\nstash list", "sh", "stash.sh")
    assert made.commands["put"]["reads_back"][0]["read"] == "list"


def test_a_folder_that_is_named_after_a_value_is_state(tmp_path):
    (tmp_path / "cfg.sh").write_text(
        'case $1 in use) mkdir -p "all/$2" ;; drop) rmdir "all/$2" ;; all) ls all ;; esac'
    )
    made = init(tmp_path, "use work\nuse home\nall\ndrop work", "sh", "cfg.sh")
    effects = {command["run"]: command["effect"] for command in made.commands.values()}
    assert effects == {"use {name}": "write", "all": "read", "drop {name}": "write"}
    assert "no state to test" not in made.printed


def test_discovery_goes_on_from_a_command_that_makes_only_a_folder(tmp_path):
    (tmp_path / "stash.sh").write_text(STASH)
    with contextlib.chdir(tmp_path):
        assert "read back by list" in invoke("init", "--discover", "sh", "stash.sh")
