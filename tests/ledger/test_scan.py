"""What the first line decides, and what makes a record unreadable."""

from datetime import UTC, datetime, timedelta

import pytest

from ledger.places import header, unsealed
from loopwalk.ledger.comment import Comment
from loopwalk.ledger.scan import scan

FENCE = "\n```json\n{}\n```"


def scanned(*texts, kinds=()):
    return scan([Comment(number, text) for number, text in enumerate(texts, 1)], kinds)


def sorted_as(text, **options):
    found = scanned(text, **options)
    piles = {"record": found.records, "near miss": found.near_misses, "unparsed": found.unparsed}
    return " and ".join(name for name, pile in piles.items() if pile) or "plain"


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        pytest.param(header(3), "record", id="a header"),
        pytest.param(f"{header(3)}\r", "record", id="CRLF"),
        pytest.param("<!-- 9-x:v1 skill=a=b id=X-0-12 -->", "record", id="odd but valid names"),
        pytest.param(f"{header(3)}\r\r", "near miss", id="two CRs"),
        pytest.param(f"{header(3)} ", "near miss", id="a trailing space"),
        pytest.param(f"\t{header(3)}", "near miss", id="a leading tab"),
        pytest.param(f"\ufeff{header(3)}", "near miss", id="a BOM"),
        pytest.param(f"{header(3)}\u2028more", "near miss", id="a line separator"),
        pytest.param(header(3) * 2, "near miss", id="two headers"),
        pytest.param(header(3).upper(), "near miss", id="capitals"),
        pytest.param(header(3).replace(" skill", "  skill"), "near miss", id="two spaces"),
        pytest.param(header(3).replace("=qa", "="), "near miss", id="an empty value"),
        pytest.param(header(3).removesuffix(" -->"), "near miss", id="not closed"),
        pytest.param(header(3, kind="snake_case"), "near miss", id="a kind with an underscore"),
        pytest.param("<!-- phase-outcome:v1 -->", "near miss", id="no attributes"),
        pytest.param("<!-- unheard-of:v1 oops -->", "near miss", id="an unknown kind"),
        pytest.param("Is QA-Report:v1 the format?", "near miss", id="a mention in prose"),
        pytest.param("", "plain", id="empty"),
        pytest.param("pushed image app:v1", "plain", id="an image tag"),
        pytest.param("<!-- phase-outcome -->", "plain", id="no version"),
        pytest.param(header(3).replace(":v1", ":v10"), "plain", id="version 10"),
        pytest.param(header(3).replace(":v1", ":v2"), "plain", id="version 2"),
    ],
)
def test_the_first_line_decides(line, verdict):
    assert sorted_as(line + FENCE) == verdict


def test_a_bare_token_counts_for_a_kind_in_use():
    assert sorted_as("about app:v1", kinds=["app"]) == "near miss"
    assert len(scanned("about app:v1", unsealed(1, kind="app")).near_misses) == 1


def test_a_bare_token_of_the_kind_asked_for_is_named(cli, folder):
    folder.add("about app:v1")
    assert "comment 1 is a near miss" in cli.read(folder, "--kind", "app").err
    assert "comment 1 is a near miss" in cli.post(folder, {}, kind="app").err


def test_a_warning_quotes_a_short_and_harmless_first_line():
    [warning] = scanned(f"\x1b{header(1)}{'x' * 500}\nsecond line").near_misses
    assert warning == (
        "comment 1 is a near miss and is left out: a record starts with exactly "
        f"<!-- KIND:v1 key=value ... -->. Its first line is: \\x1b{header(1)}{'x' * 30}…"
    )


@pytest.mark.parametrize(("milliseconds", "loud"), [(0, False), (999, False), (1000, True)])
def test_a_near_miss_is_loud_when_it_was_updated_a_second_or_more_later(milliseconds, loud):
    created = datetime(2026, 3, 1, tzinfo=UTC)
    comment = Comment(1, f" {header(1)}", created, created + timedelta(milliseconds=milliseconds))
    [warning] = scan([comment]).near_misses
    assert ("A RECORD MAY HAVE BEEN LOST" in warning) == loud


@pytest.mark.parametrize(
    ("pairs", "reason"),
    [
        pytest.param("skill=qa", "its attribute id is missing", id="no id"),
        pytest.param("id=PO-57-1 id=PO-57-2", "its attribute id is given twice", id="id twice"),
        pytest.param(
            f"{'k' * 99}=1 {'k' * 99}=2", f"its attribute {'k' * 39}… is given twice", id="a long key twice"
        ),
        pytest.param(
            "id=PO-57-0",
            "its attribute id=PO-57-0 is not PREFIX-ISSUE-ORDINAL, as in PO-57-3",
            id="ordinal 0",
        ),
        pytest.param(
            "id=PO-57-٣",
            "its attribute id=PO-57-٣ is not PREFIX-ISSUE-ORDINAL, as in PO-57-3",
            id="an Arabic digit",
        ),
        pytest.param(
            f"id=P-5-{'9' * 5000}", f"its attribute id=P-5-{'9' * 35}… is not PREFIX", id="a huge ordinal"
        ),
        pytest.param(
            "id=PO-57-1 digest=abc",
            "its attribute digest=abc is not 64 hexadecimal digits",
            id="a short digest",
        ),
        pytest.param(
            "id=PO-57-1 prev=abc", "its attribute prev=abc is not 64 hexadecimal digits", id="a short prev"
        ),
    ],
)
def test_bad_attributes_are_named(pairs, reason):
    [message] = scanned(f"<!-- phase-outcome:v1 {pairs} -->{FENCE}").unparsed
    assert message.startswith(f"comment 1 claims phase-outcome:v1, but {reason}")


@pytest.mark.parametrize(
    ("rest", "reason"),
    [
        pytest.param("", "must be one ```json fence, and it has none", id="no fence"),
        pytest.param(
            "\n```\n{}\n```", "must be one ```json fence, and it has none", id="a fence with no language"
        ),
        pytest.param(FENCE * 2, "must be one ```json fence, and it has 2", id="two fences"),
        pytest.param(
            FENCE.replace("{}", "[]"), "does not parse: the top level is not an object", id="a list"
        ),
        pytest.param(
            FENCE.replace("{}", '{"a": 1,}'),
            "does not parse: not valid JSON at line 1, column",
            id="a trailing comma",
        ),
        pytest.param(
            FENCE.replace("{}", '{"a": 1, "a": 2}'),
            "does not parse: the key 'a' is given twice",
            id="a key twice",
        ),
        pytest.param(FENCE.replace("{}", '{"a": NaN}'), "does not parse: NaN is not JSON", id="NaN"),
        pytest.param(
            FENCE.replace("{}", '{"a": 1e999}'), "does not parse: 1e999 is not JSON", id="an infinite number"
        ),
        pytest.param(
            FENCE.replace("{}", "[" * 100_000),
            "does not parse: nested more than 64 deep",
            id="endless nesting",
        ),
        pytest.param(
            FENCE.replace("{}", '{"a":' * 65 + "1" + "}" * 65),
            "does not parse: nested more than 64 deep",
            id="one level too deep",
        ),
        pytest.param(FENCE.replace("{}", '{"a": "\udce9"}'), "is not UTF-8 text", id="not UTF-8"),
    ],
)
def test_bad_bodies_are_named(rest, reason):
    [message] = scanned(header(1) + rest).unparsed
    assert message.startswith(f"comment 1 claims phase-outcome:v1, but its body {reason}")


def test_only_the_json_fence_is_the_body():
    [record] = scanned(f'{header(1)}\n````text{FENCE}\n````\n~~~ JSON\n{{"a": 1}}\n~~~\nBye').records
    assert record.body == {"a": 1, "suite": None}


def test_attribute_values_may_hold_an_equals_sign():
    [record] = scanned(unsealed(1, skill="a=b")).records
    assert record.attributes == {"id": "PO-57-1", "skill": "a=b"}


def test_the_latest_is_the_earliest_comment_with_the_highest_ordinal():
    found = scanned(unsealed(10), unsealed(9), unsealed(10), unsealed(11, kind="other"))
    assert found.latest("phase-outcome").comment.id == 1
    assert [record.comment.id for record in found.series("phase-outcome")] == [2, 1, 3]
    assert found.latest("qa-report") is None
