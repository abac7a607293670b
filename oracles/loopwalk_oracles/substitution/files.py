"""The files of an odd walk beside those of its twin. Each function gives False once a rule is broken."""

import re

from loopwalk.properties import UNESCAPES, Called
from loopwalk_oracles.ingredients import DAYS, EMPTY, LITERALS, LONG, VARIABLES
from loopwalk_oracles.laws import Has, Sight, has_word
from loopwalk_oracles.substitution.walks import PLAIN, Walks
from loopwalk_oracles.texts import in_files, lines_of, new_text, shows, text_of, value_of, words_in

_SPREADING = ("replacement patterns", "line breaks")
_REFUSES = re.compile(r"(?i)\b(forbidden|refus\w+|rejected|not allowed|not permitted|cannot|can't)\b")


def compare_files(walks: Walks) -> bool:
    if walks.names_vary and not walks.is_first:
        return True
    if not _keeps_others(walks):
        return False
    if walks.ingredient in (DAYS, EMPTY):
        return True
    experiment, homes = walks.experiment, walks.homes(walks.plain_files)
    plain, odd = (in_files(experiment, walks.start, made.end, homes) for made in (walks.plain, walks.odd))
    plain = plain._replace(text=walks.put_in(plain.text))
    if walks.is_first:
        rules = (_means_its_refusal, _stores_it, _stores_no_more)
        return not homes or all(rule(walks, plain, odd) for rule in rules)
    earlier = set(walks.homes(experiment.versions(walks.start, walks.twin.plain[-2].end)))
    if left := earlier - set(homes):
        return _removes_it(walks, left, is_whole=left == earlier)
    return _keeps_it(walks, plain, odd, had=in_files(experiment, walks.start, experiment.before, homes).text)


def _keeps_others(walks: Walks) -> bool:
    odd_files = walks.experiment.versions(walks.start, walks.odd.end)
    new_files = new_text(file for file in odd_files if file.old is None)
    starts = {file.path: file.old for file in (*odd_files, *walks.plain_files)}
    plains, odds = (
        starts | {file.path: file.new for file in files} for files in (walks.plain_files, odd_files)
    )
    for path, start in starts.items():
        kept = set(lines_of(plains[path]))
        wanted = [*words_in(*(value_of(line) for line in lines_of(start) if line in kept)), *walks.given]
        control = Sight(text_of(path, plains[path]), walks.plain.end, file=path)
        # A file that is named after the value has another name in the odd walk.
        trial = Sight(text_of(path, odds[path]) or new_files, walks.odd.end, file=path)
        if not walks.check("others").includes(filter(walks.is_other, wanted), control, trial, walks.has):
            return False
    return True


def _means_its_refusal(walks: Walks, _: Sight, odd: Sight) -> bool:
    def refusals(called: Called) -> set[str]:
        return set(_REFUSES.findall(called.said + called.result.stderr))

    if not refusals(walks.odd) - refusals(walks.plain):
        return True
    return walks.check("stored-anyway").lacks([walks.value], Sight("", walks.start, file=odd.file), odd)


def _stores_it(walks: Walks, plain: Sight, odd: Sight) -> bool:
    if walks.ingredient == VARIABLES:  # it may rightly be expanded
        return True
    has: Has
    if walks.ends or walks.is_claimed:
        wanted, has = walks.ends[: 1 if walks.is_claimed else None], walks.has
    else:
        wanted, has = [walks.value] * (walks.usual in new_text(walks.plain_files)), _shows_in_any_case
    if any(has(plain.text, word) and not has(odd.text, word) for word in wanted) and walks.is_read_back:
        return True
    is_doubtful = walks.ingredient in (LITERALS, LONG) or not (walks.is_literal and walks.ends)
    return walks.check("cut", smell=is_doubtful).includes(wanted, plain, odd, has)


def _shows_in_any_case(text: str, value: str) -> bool:
    return has_word(text, value) or shows(text, value)


def _stores_no_more(walks: Walks, plain: Sight, odd: Sight) -> bool:
    """A value that is taken for a pattern, or that spills over its line, brings other text with it."""
    if walks.ingredient not in _SPREADING or not walks.ends or walks.is_claimed:
        return True
    usual, lines = (
        [line for line in sight.text.split("\n") if walks.ends[0] in line] for sight in (plain, odd)
    )
    most = max(map(_length, usual), default=None)
    if most and (longer := [line for line in lines if _length(line) > most and not shows(line, walks.value)]):
        check = walks.check("mangled", smell=not walks.is_literal)
        return check.includes([walks.value], plain, odd._replace(text="\n".join(longer)), shows)
    if walks.experiment.spec.command_of(walks.first.command).repeatable != "no":
        return True  # it is repeated anyway
    if walks.names_vary:  # the clock may decide whether a second call replaces the first one's file
        return True
    repeats = [
        walks.experiment.run(made.end, made.result.invocation, PLAIN) for made in (walks.plain, walks.odd)
    ]
    control, trial = (
        Sight("changes" if made.result.effects else "no change", made.end, file=odd.file) for made in repeats
    )
    is_habit = repeats[0].result.ok and not repeats[0].result.effects
    return not is_habit or walks.check("grows", smell=not walks.is_literal).equals(control, trial)


def _length(line: str) -> int:
    """In words, of which an escape is none."""
    return min(
        len(re.findall(r"[^\W\d_]+", text)) for text in (line, *(undo(line) for undo in UNESCAPES.values()))
    )


def _keeps_it(walks: Walks, plain: Sight, odd: Sight, had: str) -> bool:
    ends = [end for end in walks.ends if walks.has(had, end)]
    if not walks.check("cut").includes(ends, plain, odd, walks.has):
        return False
    if not shows(had, walks.value) or (not shows(odd.text, walks.value) and walks.is_read_back):
        return True
    return walks.check("altered").includes([walks.value], plain, odd, shows)


def _removes_it(walks: Walks, left: set[str], *, is_whole: bool) -> bool:
    """The plain value has left those files, and with `is_whole` all that had it."""
    experiment, head = walks.experiment, walks.ends[:1]
    earlier = experiment.versions(walks.start, experiment.before)
    had = [
        file.path
        for file in earlier
        if any(walks.has(text_of(file.path, file.new), end) for end in head)
        if file.path in left or (is_whole and file.old is None)
    ]
    now = new_text(file for file in experiment.versions(walks.start, walks.odd.end) if file.path in had)
    # An equal name of another entry rightly stays, so the control has it too.
    plains = {file.path: file.old for file in earlier} | {file.path: file.new for file in walks.plain_files}
    control = Sight(
        "\n".join(text_of(path, plains.get(path)) for path in left), walks.plain.end, file=min(left)
    )
    trial = Sight(now, walks.odd.end, file=min(had or left))
    return walks.check("stays", smell=not walks.is_literal).lacks(
        head if had else (), control, trial, walks.has
    )
