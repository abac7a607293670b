import pytest

from loopwalk.model.value_forms import kind_of_value, shifted


@pytest.mark.parametrize(
    ("text", "kind", "steps", "later"),
    [
        ("9", "number", 1, "10"),
        ("007", "number", 3, "010"),
        ("0.50", "number", 1, "0.51"),
        ("2031-05-31", "date", 1, "2031-06-01"),
        ("2032/2/28", "date", 1, "2032/2/29"),
        ("31.12.2031", "date", 1, "01.01.2032"),
        ("05/31/2031", "date", 1, "06/01/2031"),
        ("12/05/2031", "date", 1, "01/06/2031"),
        ("31 Jan 2031", "date", 1, "01 Feb 2031"),
        ("March 1, 2031", "date", -1, "February 28, 2031"),
        ("09:59", "time", 2, "10:01"),
        ("23:59:30", "time", 1, "00:00:30"),
        ("11:59 AM", "time", 1, "12:00 PM"),
        ("12pm", "time", 1, "1pm"),
        ("2031-05-01 09:00", "time", 75, "2031-05-01 10:15"),
        ("2031-05-01T23:59:00.250+02:00", "time", 1, "2031-05-02T00:00:00.250+02:00"),
        ("20310501T090000Z", "time", 5, "20310501T090500Z"),
        ("1h30m", "duration", 5, "1h35m"),
        ("1 day", "duration", 1, "2 days"),
        ("PT1H5M", "duration", 1, "PT1H6M"),
        ("2h", "duration", -3, None),
        ("1.2.9", "version", 1, "1.2.10"),
        ("v2", "version", 1, "v3"),
        ("1.0.0-rc.1", "version", 1, "1.0.0-rc.2"),
        ("1.2.0", "version", -1, None),
        ("9999-12-31", "date", 1, None),
        ("2031-02-30", None, 1, None),
        ("24:30", None, 1, None),
        ("1a", None, 1, None),
        ("", None, 1, None),
        ("buy 2", None, 1, None),
    ],
)
def test_a_value_is_told_by_its_form_and_keeps_it_when_shifted(text, kind, steps, later):
    assert (kind_of_value(text), shifted(text, steps)) == (kind, later)


def test_a_declared_kind_settles_what_could_be_a_number():
    assert shifted("20310531", 1, "date") == "20310601"
    assert shifted("0.9", 1, "version") == "0.10"
