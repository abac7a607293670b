"""A shell engine that keeps lines in a file, for declarations that the planted engine has no command for."""

import json

import planted

SCRIPT = """
case $1 in
  add) printf '%s\\n' "$2" | $KEEP >> notes ;;
  load) $KEEP < "$2" >> notes; rm -f "$2" ;;
  pipe) $KEEP >> notes ;;
  show) cat notes 2>/dev/null; true ;;
  sorted) tr ' ,' '\\n' < notes | sort ;;
  *) exit 2 ;;
esac"""
READS = """
output = "text"
commands.show.effect = "read"
commands.sorted.effect = "read"
"""


def target(folder, declarations, keep="cat", script=SCRIPT):
    """`keep` is the command that all input goes through."""
    head = f"command = {json.dumps(['sh', '-c', script, 'sh'])}\nenv.KEEP = {json.dumps(keep)}"
    (folder / "target.toml").write_text(f"{head}{READS}{declarations}")
    return folder


def walk(folder, *steps, perturb=()):
    return planted.run(folder, planted.scenario(folder, "walk", *steps), perturb=perturb)
