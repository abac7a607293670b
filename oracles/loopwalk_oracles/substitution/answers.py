"""The answers of an odd walk beside those of its twin."""

from loopwalk.properties import TRACER
from loopwalk_oracles.ingredients import DAYS, EMPTY, LITERALS, LONG, RESERVED, SIMILAR, TIDIED, VARIABLES
from loopwalk_oracles.laws import Sight, has_word
from loopwalk_oracles.substitution.walks import Answers, Walks, is_exact
from loopwalk_oracles.texts import has_whole_word, in_files, lines_of, shows, value_of, words_in


def compare_answers(walks: Walks, reads: list[Answers]) -> None:
    if all(_shows_the_rest(walks, read) for read in reads) and walks.ingredient not in (
        VARIABLES,
        DAYS,
        EMPTY,
    ):
        _shows_the_value(walks, [read for read in reads if read.odd.result.ok])


def _shows_the_rest(walks: Walks, read: Answers) -> bool:
    (plain, odd), is_keyed = read, walks.is_keyed(read)
    if odd.result.broke_down or (is_keyed and walks.ingredient in (EMPTY, VARIABLES)):
        return True
    is_doubtful = is_keyed and not walks.is_literal
    if not walks.check("refused", odd, smell=is_doubtful).works(plain, odd):
        return False
    if walks.ingredient in (DAYS, LONG):  # a range has other days, and a table narrower columns
        wanted = TRACER.findall(" ".join(walks.given))
    else:
        stored = (value_of(line) for file in walks.plain_files for line in lines_of(file.new))
        wanted = [*walks.given, *TRACER.findall(plain.said), *words_in(*stored)]
    others = [word for word in wanted if walks.is_other(word) and has_whole_word(plain.said, word)]
    check = walks.check("left-out", odd, smell=is_doubtful)
    return check.includes(others, Sight.of(plain), Sight.of(odd), walks.has)


def _shows_the_value(walks: Walks, reads: list[Answers]) -> None:
    """The read that comes closest decides."""
    showing = [read for read in reads if walks.usual in read.plain.said and not walks.is_keyed(read)]
    if not showing:
        return
    plain, odd = next((read for read in showing if shows(read.odd.said, walks.value)), showing[0])
    control, trial = Sight.of(plain)._replace(text=walks.put_in(plain.said)), Sight.of(odd)
    start = [end if walks.ingredient == SIMILAR else end[:4] for end in walks.ends[:1]]
    if not walks.check("left-out", odd, smell=not walks.is_literal).includes(
        start, control, trial, walks.has
    ):
        return
    # A key is right if it finds its entry.
    if walks.is_claimed or not walks.is_first or any(map(walks.is_keyed, reads)):
        return
    exact = is_exact(plain, walks.usual)
    if not exact and shows(in_files(walks.experiment, walks.start, walks.odd.end).text, walks.value):
        return  # prose may show a value in its own way
    is_split = "\n" in walks.value and all(has_word(odd.said, end) for end in walks.ends)
    is_tidied = is_split or walks.ingredient in (*TIDIED, LITERALS, LONG, RESERVED)
    check = walks.check("mangled", odd, smell=is_tidied or not (exact and walks.is_literal))
    check.includes([walks.value], control, trial, _holds_exactly if exact else shows)


def _holds_exactly(text: str, value: str) -> bool:
    return " ".join(value.split()) in " ".join(text.split())
