"""What `loopwalk --help` prints. It imports nothing, not even click, so that it answers at once."""

# Each is `command` in the module of that name.
COMMANDS = {
    "run": "Walk scenarios through the real engine and judge them.",
    "explore": "Generate walks nobody wrote, and shrink what breaks.",
    "compare": "Show what changed between two releases.",
    "changes": "Accept intended changes, and draft release notes from them.",
    "triage": "Hold findings as known, prune stale holds, write bug reports.",
    "show": "Print one finding in full, with shell lines that show it.",
    "replay": "Tell whether a finding still shows.",
    "bisect": "Find the commit that brought a defect in, or fixed it.",
    "shrink": "Cut a failing scenario down to what matters.",
    "report": "Render a saved run, or judge it again.",
    "merge": "Join the reports of a sharded run.",
    "init": "Write a target for your own tool by watching it.",
    "list": "Show targets, scenarios and which oracles are on.",
    "cache": "Show or clear reusable results and installed engines.",
    "ledger": "Post and read typed run records.",
    "validate": "Run the checks that a change needs, and certify it.",
    "guard": "Send a coding agent back when its change is unvalidated.",
}

_COMMAND_LINES = "\n".join(f"  {name:<9} {summary}" for name, summary in COMMANDS.items())
HELP = f"""\
Usage: loopwalk [OPTIONS] COMMAND [ARGS]...

  A QA harness for command-line tools that keep state.

  Exit status: 0 passed, 1 a violation or failed check, 2 bad usage or input,
  3 inconclusive or an error of the harness, 130 interrupted.

Options:
  --version   Show the version and exit.
  -h, --help  Show this message and exit.

Commands:
{_COMMAND_LINES}"""
