"""The world that a colleague gets: all of the project committed, and then cloned with real git."""

from loopwalk.errors import HarnessError
from loopwalk.execute.executor import Executor
from loopwalk.process.git import try_git
from loopwalk.state.workspace import remove_tree
from loopwalk.state.world import World
from loopwalk.target.engine import FOLDERS


def checked_out(executor: Executor, world: World) -> World:
    return executor.memoized((world.state, "checkout"), lambda: _cloned(executor, world))


def _cloned(executor: Executor, world: World) -> World:
    with executor.pool.holding(world) as workspace:
        project, origin = workspace.root / FOLDERS["project"], workspace.root / "origin"
        env = executor.engine.environment(workspace.root)

        def git(*arguments: str) -> None:
            if (output := try_git(workspace.root, *arguments, env=env, inherit=False, timeout=60)).code:
                raise HarnessError(f"cannot commit and clone the project: {output.complaint}")

        try:
            project.rename(origin)
            git("init", "--quiet", "--template=", str(origin))
            git("-C", str(origin), "add", "--all")
            git("-C", str(origin), "commit", "--quiet", "--allow-empty", "--no-verify", "--message", "Share")
            git("clone", "--quiet", "--template=", "--no-hardlinks", str(origin), str(project))
            git("-C", str(project), "remote", "remove", "origin")
            remove_tree(
                project / (".git/logs" if ".git" in world.entries else ".git")
            )  # the logs name `origin`
        finally:
            remove_tree(origin)
            after = workspace.snapshot(world)
        return after
