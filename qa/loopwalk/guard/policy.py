"""The settings that the hooks need, remembered so that a usual turn parses none."""

import json
from contextlib import suppress
from typing import NamedTuple

from loopwalk.errors import HarnessError
from loopwalk.validate import stored
from loopwalk.validate.certificate import settings_digest
from loopwalk.validate.repo import Repo
from loopwalk.validate.scope import Scope


class Policy(NamedTuple):
    scope: Scope
    main: str
    max_blocks: int
    command: str
    settings: str  # a digest of the files that it was read from


def read_policy(repo: Repo) -> Policy:
    path, settings = repo.state / "policy.json", settings_digest(repo.root)
    defaults = json.dumps(Scope())  # an upgrade may change them
    known = stored.load(path, scope=list, main=str, max_blocks=int, command=str, settings=str, defaults=str)
    if known and (known["settings"], known["defaults"]) == (settings, defaults):
        values = [tuple(value) if isinstance(value, list) else value for value in known["scope"]]
        return Policy(Scope._make(values), *(known[key] for key in Policy._fields[1:]))
    # Importing the strict reader takes about as long as all the rest of a hook.
    from loopwalk.guard.config import read_guard_config
    from loopwalk.validate.config import read_config

    validate, guard = read_config(repo.root), read_guard_config(repo.root)
    policy = Policy(validate.scope, validate.main, guard.max_blocks, guard.command, settings)
    with suppress(HarnessError):
        stored.save(path, {**policy._asdict(), "defaults": defaults})
    return policy
