"""Where a tool keeps its state, and what kinds of file that is made of."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from loopwalk.execute.executor import Executor
from loopwalk.execute.sharing import Stopped
from loopwalk.formats.data import format_of
from loopwalk.init import words
from loopwalk.init.captures import split
from loopwalk.init.draft import TargetDraft
from loopwalk.init.observations import Observations
from loopwalk.init.recorded_call import RecordedCall
from loopwalk.model.globs import HOME, SCRATCH, in_project, matches
from loopwalk.model.step import Step
from loopwalk.state.edits import with_files

_XDG = ("~/.local/share/", "~/.local/state/", "~/.config/", "~/.cache/")
_PLAIN_SUFFIXES = (".txt", ".csv", ".tsv", ".ini", ".cfg", ".conf", ".jsonl", ".ndjson", ".org", ".xml")
_USUALLY_KEPT = ["crlf", "no-final-newline"]
_MOST_KINDS = 8


def declare_state(observed: Observations, draft: TargetDraft) -> None:
    seen = [*observed.calls, *observed.answers.values(), *observed.repeats.values()]
    files = sorted(
        {
            name
            for call in seen
            for name, old, new in call.changes
            if (entry := new or old) and entry.kind != "folder"
        }
    )
    outside = [name for name in files if name.startswith(f"{HOME}/")]
    scrap = {found[0] for name in files if (found := words.SCRAP.match(name))}
    kept = [name for name in files if not matches(scrap, name) and not name.startswith(SCRATCH)]
    # A tool whose only file is a log keeps its state there.
    scrap = {glob for glob in scrap if kept or not glob.endswith(".log")}
    repository = any(call.step.exec and ".git" in call.after.entries for call in observed.recorded)
    if roots := sorted({_root(name) for name in outside if not matches(scrap, name)}):
        draft.seen(("state",), "roots", roots, "It wrote here, outside the project.")
    if ignore := sorted(scrap | ({".git/"} if repository else set())):
        draft.guess(("state",), "ignore", ignore, "by their names, changes to these mean nothing.")
    if repository and any(in_project(name) and not name.startswith(".git/") for name in kept):
        draft.guess(("state",), "committed", True, "it keeps files in a git checkout, so a clone must work.")
    if not files:
        draft.remarks.append(
            "No command changed a file in the project or in HOME, so there is no state to test."
        )


def _root(name: str) -> str:
    base = next((base for base in _XDG if name.startswith(base)), f"{HOME}/")
    top, nested, _ = name.removeprefix(base).partition("/")
    return base + top + nested


def declare_files(observed: Observations, draft: TargetDraft) -> None:
    """Only formats that people edit: mutating a tool's private files would show nothing of interest."""
    ignore, roots = (draft.get(("state",), key, []) for key in ("ignore", "roots"))
    by_tool = {name for call in observed.calls for name, _, new in call.changes if new}
    kinds: dict[str, list[str]] = defaultdict(list)
    entries = {name: entry for call in observed.recorded for name, entry in call.after.entries.items()}
    by_hand = {call.step.write or call.step.append for call in observed.recorded}
    for name, entry in sorted(entries.items()):
        plain = name in by_tool and name not in by_hand and name.endswith(_PLAIN_SUFFIXES)
        editable = entry.text and (format_of(name) != "text" or plain)
        if editable and not matches(ignore, name) and (in_project(name) or matches(roots, name)):
            kinds[glob_for(name, observed)].append(name)
    for glob, names in list(kinds.items())[:_MOST_KINDS]:
        table = file_table(glob, draft)
        draft.seen(table, "glob", glob)
        if not any(name in by_tool and name not in by_hand for name in names):
            why = "you wrote such a file. If the tool parses it, promise what it must see through."
            draft.suggest(table, "keeps", _USUALLY_KEPT, why)
        elif format_of(names[0]) == "text":
            draft.suggest(table, "keeps", _USUALLY_KEPT, "if people edit it by hand.")
        else:
            why = f"{format_of(names[0])} means the same with these changes. Any other is at most a smell."
            draft.guess(table, "keeps", _USUALLY_KEPT, why)


def declare_derived(
    executor: Executor, observed: Observations, reads: Sequence[Step], draft: TargetDraft
) -> None:
    """A file that the tool rewrites is derived, not state, if every read answers the same without it."""
    world, layout = observed.states[-1], draft.layout()
    redone = sorted(
        {name for call in observed.calls for name, old, new in call.changes if old and new and new.text}
    )
    private = [
        name
        for name in redone
        if name in world.entries and layout.watched(name) and not layout.declared_name(name)
    ]

    def is_missed(name: str) -> bool:
        without = with_files(world, {name: None})
        for step in reads:
            usual, answer = observed.answer(step.run or (), world), RecordedCall.of(executor, without, step)
            if usual is None or layout.masker.text(usual.said) != layout.masker.text(answer.said):
                return True
        return False

    try:
        unmissed = [name for name in private[:_MOST_KINDS] if reads and not is_missed(name)]
    except Stopped:
        draft.untried.append("the test of which files are derived")
        return
    if len(unmissed) == len(redone):  # some file must be the state, so the given reads are too few
        return
    for name in unmissed:
        table = file_table(glob := glob_for(name, observed), draft)
        draft.seen(table, "glob", glob)
        draft.guess(table, "derived", True, "no read that was given answered differently without it.")


def file_table(glob: str, draft: TargetDraft) -> tuple[str, str]:
    known = {draft.get(("files", name), "glob"): name for name in draft.names("files")}
    stems = (
        re.findall(r"[A-Za-z][\w-]*", posixpath.splitext(glob)[0]) or re.findall(r"\w+", glob) or ["files"]
    )
    return "files", known.get(glob) or words.unused(stems[-1].lower(), known.values(), "-")


def glob_for(name: str, observed: Observations) -> str:
    """With `*` for each part of the path that contains an id, a date or something that the user typed."""
    *folders, base = name.split("/")
    stem, suffix = posixpath.splitext(base)
    typed = _typed(
        call.argv[1:]
        for call in observed.calls
        if name in call.after.entries and name not in call.before.entries
    )

    def varies(part: str) -> bool:
        slug = _slug(part)
        return bool(re.search(r"\d", part)) or any(
            word == slug or ("-" in word and word in slug) for word in typed
        )

    def fixed(part: str) -> str:
        return re.sub(r"([][*?\\])", r"\\\1", part)

    first = [fixed(part) if at == 0 or not varies(part) else "*" for at, part in enumerate(folders)]
    return "/".join([*first, f"*{suffix}" if varies(stem) else fixed(base)])


def _typed(argvs: Iterable[Sequence[str]]) -> set[str]:
    return {_slug(word.value) for argv in argvs for word in split(argv) if not word.is_flag} - {""}


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", text.lower()))
