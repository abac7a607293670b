"""loopwalk bisect"""

from pathlib import Path

import click

from loopwalk.cli.options import contain_option, runs_option
from loopwalk.cli.progress import progress
from loopwalk.errors import Exit, HarnessError, InputError
from loopwalk.releases.bisect import bisect, subject_of
from loopwalk.runner.bench import Bench
from loopwalk.runner.events import Notice
from loopwalk.target.git_build import repository_of
from loopwalk.target.load import FROM_GIT, load_target
from loopwalk.text import one_line, printable
from loopwalk.triage.replay import Answer, replay
from loopwalk.triage.resolve import resolve_repro


@click.command()
@click.argument("what", metavar="ID|FILE")
@click.argument("old", metavar="OLD_REF")
@click.argument("new", metavar="[NEW_REF]", default="HEAD")
@click.option("--target", metavar="TARGET", help="By default, the one that the finding was made in.")
@contain_option
@runs_option
def command(
    what: str, old: str, new: str, target: str | None, contain: bool, reports: tuple[Path, ...]
) -> Exit:
    """Find the commit that brought a defect in, or that fixed it, as in `bisect 3fa2c1d09b7e v1.2.0`.

    Each commit is built apart from your checkout. NEW_REF is by default HEAD.
    """
    resolved = resolve_repro(what, target, reports)
    loaded = load_target(resolved.build().target)
    repository, problems = repository_of(loaded), list[str]()
    with progress() as listen:

        def answer_at(commit: str) -> Answer:
            try:
                bench = Bench.open(f"{loaded.location}{FROM_GIT}{commit}", contain=contain)
                result = replay(bench, resolved.repro)
                answer, why = result.answer, result.why
            except (InputError, HarnessError) as error:  # it may be this commit alone that does not build
                answer, why = Answer.COULD_NOT_TELL, str(error)
            if answer is Answer.COULD_NOT_TELL:
                problems.append(f"{commit[:7]}: {why}")
            listen(Notice(f"{subject_of(repository, commit)}: {answer}"))
            return answer

        found = bisect(repository, old, new, answer_at)
    verb = "brought it in" if found.new is Answer.STILL_FAILS else "fixed it"
    if len(found.commits) == 1:
        click.echo(f"This commit {verb}: {one_line(subject_of(repository, found.commits[0]))}")
        return Exit.PASSED
    if found.commits:
        lines = [f"One of these commits {verb}, but not all could be tested:"]
        lines += (f"  {one_line(subject_of(repository, commit))}" for commit in found.commits)
    else:
        lines = [f"There is nothing to bisect. At {old}: {found.old}. At {new}: {found.new}."]
    click.echo(printable("\n".join([*lines, *problems[-1:]])))
    return Exit.INCONCLUSIVE
