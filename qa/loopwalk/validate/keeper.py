"""The small process between validate and one check, run as `python -m`.

Its stdin is a pipe that validate never writes to. When that closes, even because validate was
killed outright, the keeper ends the check and all that the check started. It also adopts the
check's daemons, so that none can slip away.
"""

import json
import os
import select
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path

from loopwalk.process import Child, StartError, interruptible
from loopwalk.process.strays import adopt_orphans

MAX_LOG_BYTES = 256 * 2**20


def keep(argv: list[str], cwd: str, env: dict[str, str], log: str, timeout: float) -> dict[str, object]:
    adopt_orphans()
    with open(log, "wb") as stream:
        try:
            child = Child(argv, cwd=Path(cwd), env={**os.environ, **env}, stdout=stream, stderr=stream)
        except StartError as error:
            return {"unstarted": str(error)}
        with child:
            threading.Thread(target=_watch_lifeline, daemon=True).start()
            return child.wait(timeout, MAX_LOG_BYTES)._asdict()


def _watch_lifeline() -> None:
    select.select([0], [], [])
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # the watcher relies on it, whatever was inherited
    with suppress(KeyboardInterrupt), interruptible():
        print(json.dumps(keep(**json.loads(Path(sys.argv[1]).read_bytes()))), flush=True)
