"""The `loopwalk` entry point. Help and the guard's hooks are answered before anything heavy is imported."""

import gc
import sys

_NEW_OBJECTS = 20_000  # between collections; records are many, and have no cycles


def main() -> None:
    arguments = sys.argv[1:]
    if arguments in (["--help"], ["-h"]):
        from loopwalk.cli.overview import HELP

        sys.stdout.write(f"{HELP}\n")  # in one piece, so that a reader may stop early
        sys.exit(0)
    if arguments in (["guard", "turn-start"], ["guard", "turn-end"]):
        sys.exit(_hook(arguments[1]))
    gc.set_threshold(_NEW_OBJECTS)
    from loopwalk.cli.group import run_command

    status = run_command()
    gc.freeze()  # a last collection at exit is not worth its time
    sys.exit(status)


def _hook(name: str) -> int:
    """An agent waits for this on every turn, and takes any status above 1 for a block."""
    try:
        from loopwalk.guard.hook import run_hook
        from loopwalk.process.strays import adopt_orphans

        gc.disable()  # a large tree makes many objects and no cycles
        adopt_orphans()  # spares each git call a search of the process table
        status = run_hook(name)
        gc.freeze()  # nor is a last collection at exit worth its time
    except Exception as error:
        print(f"loopwalk: this turn was not checked: {error!a}", file=sys.stderr)
        return 1
    return status
