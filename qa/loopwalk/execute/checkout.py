"""The world that a colleague gets: all of the project committed, and then cloned with real git."""

from loopwalk.errors import HarnessError
from loopwalk.execute.classify import MAX_OUTPUT_BYTES
from loopwalk.execute.executor import Executor
from loopwalk.process.git import GIT
from loopwalk.process.supervisor_client import run_contained
from loopwalk.state.workspace import remove_tree
from loopwalk.state.world import World
from loopwalk.target.engine import FOLDERS


def checked_out(executor: Executor, world: World) -> World:
    return executor.memoized((world.state, "checkout"), lambda: _cloned(executor, world))


def _cloned(executor: Executor, world: World) -> World:
    with executor.pool.holding(world) as workspace:
        project, origin = workspace.root / FOLDERS["project"], workspace.root / "origin"
        engine = executor.engine
        env, containment = engine.environment(workspace.root), engine.containment(workspace.root)

        def git(*arguments: str) -> None:
            """Contained, since the project's filters may start the engine."""
            output = run_contained([*GIT, *arguments], workspace.root, env, 60, MAX_OUTPUT_BYTES, containment)
            engine.excused("git", output.blocked, failed=bool(output.code))
            if output.code:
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
