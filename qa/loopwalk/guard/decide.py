"""The guard's two decisions, the same for every host."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from loopwalk.errors import InputError, LoopwalkError
from loopwalk.guard import wording
from loopwalk.guard.policy import read_policy
from loopwalk.guard.turns import Turn, Turns
from loopwalk.validate.certificate import read_certificate
from loopwalk.validate.repo import Repo, find_repo
from loopwalk.validate.scope import FileClass
from loopwalk.validate.tree import differences, read_tree


class Decision(NamedTuple):
    block: str = ""  # for the agent
    notice: str = ""  # for the user


def start_turn(folder: Path, session: str) -> None:
    repo = find_repo(folder)
    turns = Turns(repo, session)
    turns.prune()
    turn = turns.read()
    # Some hosts start a turn again after a block, and an interrupted turn never stops. Either way it goes on.
    if turn and turn.open and turn.root == str(repo.root):
        if turn.blocked_stop:
            turns.write(turn._replace(blocked_stop=""))
        return
    turns.forget()  # if the tree cannot be read, an older start must not stand in for this one
    turns.begin(read_tree(repo, read_policy(repo).scope))


def end_turn(folder: Path, session: str, homes: list[Path], stop: str = "") -> Decision:
    """`homes` are other folders where the turn may have begun. `stop` names this attempt to end it."""
    try:
        repo = find_repo(folder)
    except InputError:
        if moved := _moved(folder, session, homes):
            return moved
        raise
    turns = Turns(repo, session)
    turn = turns.read()
    if not turn or turn.root != str(repo.root):
        if moved := _moved(repo.root, session, [repo.root, *homes]):
            return moved
        turn = None
    try:
        return _judge(repo, turns, turn, stop)
    except LoopwalkError:
        if turn:  # it is let through, so the next turn must get a start and a block of its own
            turns.write(turn._replace(open=False))
        raise


def _judge(repo: Repo, turns: Turns, turn: Turn | None, stop: str) -> Decision:
    policy = read_policy(repo)
    tree = read_tree(repo, policy.scope)
    if not turn:
        return unchecked(f"its start was not recorded in {repo.root}. It may have begun in another checkout.")
    decision = Decision()
    if tree.code != turn.code and not _certified(repo, tree.code, policy.settings):
        edits = differences(turns.files_at_start(turn), tree.files)
        changed: dict[str, FileClass] = {path: kind for path, kind in edits.items() if kind != FileClass.DOCS}
        # Cursor also runs Claude Code's hooks, so one stop can come twice. Both get the same answer.
        if changed and stop and stop == turn.blocked_stop:
            turns.write(turn._replace(blocked_stop=""))
            return Decision(block=wording.reason(repo, policy, changed))
        if changed and turn.blocks < policy.max_blocks:
            reason = wording.reason(repo, policy, changed)
            turns.write(turn._replace(blocks=turn.blocks + 1, open=True, blocked_stop=stop))
            return Decision(block=reason)
        if changed:
            decision = Decision(notice=wording.let_through(changed))
    # Another hook may yet send the agent back, so later edits are measured from here.
    turns.begin(tree, blocks=turn.blocks, open=False)
    return decision


def unchecked(why: str) -> Decision:
    return Decision(notice=f"loopwalk guard: this turn was not checked: {why}")


def _certified(repo: Repo, code: str, settings: str) -> bool:
    certificate = read_certificate(repo)
    return certificate is not None and (certificate.code, certificate.settings) == (code, settings)


def _moved(now: Path, session: str, homes: list[Path]) -> Decision | None:
    for home in dict.fromkeys(homes):
        with suppress(InputError):
            turns = Turns(find_repo(home), session)
            if turn := turns.read():
                turns.forget()
                return unchecked(
                    f"it began in {turn.root} and moved to another checkout or folder, {now}. "
                    "Run `loopwalk validate` wherever it changed code."
                )
    return None
