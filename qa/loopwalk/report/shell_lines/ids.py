"""Ids that a call makes at random, and how a shell picks each out of that call's answer."""

import json
import re
from collections.abc import Iterable
from typing import NamedTuple

from loopwalk.model.result import RunResult

_RUN = re.compile("[A-Za-z0-9]+")
_SHORTEST = 5


class MadeId(NamedTuple):
    variable: str
    filter: str  # a pipeline that prints it


def made_ids(calls: Iterable[RunResult]) -> dict[str, MadeId]:
    """By value. An id that counts up, or is made from a name, is the same in every run and is left out."""
    found: dict[str, MadeId] = {}
    for call in calls:
        id = call.minted
        if id not in found and _is_random(id, call) and (picks := _filter(id, call)):
            found[id] = MadeId(f"id{len(found) + 1}", picks)
    return found


def _is_random(id: str, call: RunResult) -> bool:
    given = " ".join(call.invocation.inputs).lower()
    runs = [run for run in _RUN.findall(id) if len(run) >= _SHORTEST and run.lower() not in given]
    is_plain = re.fullmatch("[A-Za-z0-9_.:-]+", id)
    return bool(is_plain) and any(re.search(r"[1-9].|[a-z][A-Z]|\A[a-f]+\Z", run) for run in runs)


def _filter(id: str, call: RunResult) -> str:
    def shape(run: re.Match[str]) -> str:
        letters = "0-9a-f" if re.fullmatch("[0-9a-f]+", run[0]) else "0-9A-Za-z"
        return f"[{letters}]{{{len(run[0])}}}"

    pattern = _RUN.sub(shape, id).replace(".", "[.]")
    said = call.stdout or (call.value if isinstance(call.value, str) else json.dumps(call.value))
    matches = re.findall(rf"(?<!\w){pattern}(?!\w)", said)
    return f"grep -owE '{pattern}' | sed -n {matches.index(id) + 1}p" if id in matches else ""
