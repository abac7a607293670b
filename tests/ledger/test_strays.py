"""No mix of stray comments changes the ordinals."""

import tempfile
from pathlib import Path

from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from ledger.places import FolderPlace, unsealed
from loopwalk import ledger
from loopwalk.stamp import Stamp

KINDS = st.sampled_from(["phase-outcome", "qa-report", "own-kind"])
ON_ONE_LINE = st.text(st.characters(codec="utf-8", exclude_characters="\r\n\ufeff"), min_size=1, max_size=8)
TEMPTING = st.builds(unsealed, st.integers(1, 12), kind=KINDS)
SLIPS = [("<!-- ", "<!--"), (" -->", "-->"), (" -->", ""), (":v1 ", ":v1  "), ("<!--", "<!—"), (":v1", ":V1")]

near_misses = st.one_of(
    st.builds("{} {}".format, ON_ONE_LINE, TEMPTING),
    st.builds(lambda text, tail: text.replace("-->", f"--> {tail}", 1), TEMPTING, ON_ONE_LINE),
)
slips = st.builds(lambda text, slip: text.replace(*slip, 1), TEMPTING, st.sampled_from(SLIPS))
plain = st.one_of(
    st.text(st.characters(codec="utf-8", exclude_characters=":")),
    st.builds("Thanks!\n{}".format, TEMPTING),
)
events = st.one_of(
    st.tuples(st.just("post"), KINDS),
    st.tuples(st.just("near miss"), near_misses),
    st.tuples(st.just("plain"), plain),
    st.tuples(st.just("slip"), slips),
    st.tuples(st.just("quote"), st.sampled_from(["> ", "\n", "    "])),
)


@seed(57)
@settings(max_examples=100, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(st.lists(events, min_size=4, max_size=16))
def test_no_mix_of_stray_comments_changes_the_ordinals(history):
    with tempfile.TemporaryDirectory() as parent:
        folder = FolderPlace(Path(parent, "runs"))
        expected, strays, warnings, last = [], {}, [], "nothing yet"
        for number, (event, text) in enumerate(history):
            if event == "post":
                body = {"n": number}
                record = ledger.post(folder.address, text, "qa", "", body, Stamp("unknown"), len).record
                expected.append((text, 1 + sum(kind == text for kind, *_ in expected), number))
                assert record.ordinal == expected[-1][1]
                last = record.comment.text
            else:
                strays[folder.add(text + last if event == "quote" else text)] = event
        records = ledger.read(folder.address, warn=warnings.append)
    assert [(record.kind, record.ordinal, record.body["n"]) for record in records] == expected
    named = {int(warning.split()[1]) for warning in warnings}
    assert {comment for comment, event in strays.items() if event == "near miss"} <= named
    assert all(strays[comment] != "plain" for comment in named)
