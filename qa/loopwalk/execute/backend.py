"""The seam between a walk and the processes that it starts."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import attrs

from loopwalk.execute.classify import MAX_OUTPUT_BYTES, Printed
from loopwalk.execute.sharing import CallCounter
from loopwalk.execute.write_points import interception_for, portable
from loopwalk.model.invocation import Invocation, KillOnChange
from loopwalk.process.supervisor import Finished, SpawnRequest
from loopwalk.process.supervisor_client import run_supervised
from loopwalk.state.pool import Pool
from loopwalk.state.world import PROJECT_ROOT, path_of
from loopwalk.target.engine import Engine


class Batch(NamedTuple):
    """Calls to start at once. They may differ in their arguments and standard input only."""

    calls: Sequence[Invocation]
    of_engine: bool = True  # false for the agent's own program, which `argv` names
    held: Sequence[str] = ()  # files that none may open for writing until all could read them
    timeout: float | None = None  # in place of the target's


class Declined(Exception):
    """The backend will not make this call. Its result is no evidence of anything."""


class Backend(Protocol):
    def run(self, workspace: Path, batch: Batch) -> list[Printed]:
        """Make the calls in a workspace that holds their files. Nothing that they started may be left."""


@attrs.frozen
class Supervised:
    """Each call is a new process under the supervisor."""

    engine: Engine
    pool: Pool
    counter: CallCounter

    def run(self, workspace: Path, batch: Batch) -> list[Printed]:
        request = self.request(workspace, batch, self.engine.launch(workspace) if batch.of_engine else [])
        return self.printed(workspace, batch, run_supervised(request, lambda: self.counter.interrupted))

    def request(self, workspace: Path, batch: Batch, launch: Sequence[str]) -> SpawnRequest:
        first, placeholders = batch.calls[0], self.engine.placeholders(workspace)
        watched = first.fault.paths if isinstance(first.fault, KillOnChange) else ()

        def real(text: str) -> str:
            for value, placeholder in placeholders.items():
                text = text.replace(placeholder, value)
            return text

        return SpawnRequest(
            [[*launch, *map(real, call.argv)] for call in batch.calls],
            workspace / path_of(first.cwd or PROJECT_ROOT),
            self.engine.environment(workspace) | {name: real(value) for name, value in first.env},
            batch.timeout or self.engine.spec.timeout,
            MAX_OUTPUT_BYTES,
            self.pool.spool,
            kill_on=[f"{workspace}/{path_of(name)}" for name in watched] if watched else None,
            held=[f"{workspace}/{path_of(name)}" for name in batch.held],
            stdins=[
                None if call.stdin is None else real(call.stdin).encode("utf-8", "replace")
                for call in batch.calls
            ],
            containment=self.engine.containment(workspace),
            interception=interception_for(workspace, batch.calls),
        )

    def printed(self, workspace: Path, batch: Batch, finished: Sequence[Finished]) -> list[Printed]:
        placeholders = self.engine.placeholders(workspace)
        for process in finished:
            self.pool.measured(process.peak_memory)
            self.pool.check_disk(process.stdout + process.stderr)
        return [
            Printed(
                call,
                process.ended,
                _portable(process.stdout, placeholders),
                _portable(process.stderr, placeholders),
                process.blocked,
                process.observed and portable(process.observed, placeholders),
            )
            for call, process in zip(batch.calls, finished, strict=True)
        ]


def _portable(printed: bytes, placeholders: Mapping[str, str]) -> bytes:
    for real, placeholder in placeholders.items() if printed else ():
        for spelling in dict.fromkeys((real, json.dumps(real)[1:-1])):
            printed = printed.replace(os.fsencode(spelling), placeholder.encode())
    return printed
