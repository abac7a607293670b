"""Running tasks side by side, within a job limit and after those they wait for."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from loopwalk.validate.launcher import Launcher
from loopwalk.validate.results import Result, Status


class Task(NamedTuple):
    name: str
    work: Callable[[], Result]
    after: tuple[str, ...] = ()


def run_tasks(
    tasks: Sequence[Task], jobs: int | None, launcher: Launcher, ended: Callable[[Result], None]
) -> list[Result]:
    """Results in planned order. `ended` hears of each one as it comes."""
    results: dict[int, Result] = {}
    with ThreadPoolExecutor(max(len(tasks), 1)) as pool:
        try:
            for number, result in _as_they_end(tasks, jobs or len(tasks), pool):
                results[number] = result
                ended(result)
        except BaseException:
            launcher.cancel()  # before the pool waits for its threads
            raise
    return [results[number] for number in sorted(results)]


def _as_they_end(tasks: Sequence[Task], jobs: int, pool: ThreadPoolExecutor) -> Iterator[tuple[int, Result]]:
    waiting = dict(enumerate(tasks))
    running: dict[Future[Result], int] = {}
    unfinished = {task.name for task in tasks}
    broken: set[str] = set()
    while waiting or running:
        for number, task in list(waiting.items()):
            if blockers := [name for name in task.after if name in broken]:
                broken.add(waiting.pop(number).name)
                yield number, Result("check", task.name, Status.SKIP, f"not run: {blockers[0]} did not pass")
            elif len(running) < jobs and unfinished.isdisjoint(task.after):
                running[pool.submit(waiting.pop(number).work)] = number
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            number, result = running.pop(future), future.result()
            unfinished.discard(tasks[number].name)
            if result.status == Status.FAIL:
                broken.add(tasks[number].name)
            yield number, result
