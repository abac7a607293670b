import json
import math
from pathlib import Path

import attrs
import jsonschema
import pytest

from loopwalk.errors import InputError
from loopwalk.report.deliver import renderers
from loopwalk.report.schema import report_schema
from loopwalk.store.comparison import comparison_data, comparison_from
from loopwalk.store.record import as_data, as_json, load_run, read_report
from report.runs import loopwalk, read_json

SAMPLES = Path(__file__).parent / "samples"
PUBLISHED = Path(__file__).parents[2] / "docs" / "schemas" / "report.schema.json"


def written(run):
    Path("run.json").write_text(as_json(run))
    return Path("run.json")


def test_a_run_loads_back_whole(faulty, hostile):
    assert any(record.branches for record in faulty.traces[1].steps)
    for run in (faulty, hostile):
        assert load_run(written(run)) == run
        assert as_json(load_run(Path("run.json"))) == as_json(run)


def test_the_keys_that_readers_rely_on(faulty):
    report = read_json(written(faulty))
    assert (report["format"], report["verdict"]) == (1, "failed")
    assert report["provenance"]["engine"]["digest"] == faulty.provenance.engine.digest
    assert report["totals"]["calls"] == faulty.totals.calls > 0
    assert report["oracles"]["round-trip"]["checked"] > report["oracles"]["round-trip"]["fired"] > 0
    steps = [(step["at"], step["argv"], step["kind"]) for step in report["scenarios"][1]["steps"]]
    assert steps[:2] == [(None, ["init"], "json"), ("plan", ["add", "Sow beans"], "json")]
    finding = next(finding for finding in report["findings"] if finding["oracle"] == "round-trip")
    assert (finding["severity"], finding["scenario"], finding["held"]) == ("violation", "settings", False)
    assert finding["fingerprint"] in Path(finding["repro"]).read_text()
    assert finding["group"] in [group["group"] for group in report["groups"]]


def test_a_number_that_json_lacks_is_written_as_its_name(faulty):
    odd = attrs.evolve(faulty.findings[0], evidence={"values": [math.nan, -math.inf, 1.5]})
    report = read_json(written(attrs.evolve(faulty, findings=(odd,))))
    assert report["findings"][0]["evidence"] == {"values": ["NaN", "-Infinity", 1.5]}


def test_a_comparison_loads_back_whole(comparison):
    data = json.loads(json.dumps(comparison_data(comparison)))
    assert data["totals"]["calls"] == comparison.old.totals.calls + comparison.new.totals.calls
    assert comparison_from(data, Path("x.json")) == comparison


def test_the_published_schema_is_current():
    assert read_json(PUBLISHED) == report_schema(), f"run: loopwalk report --schema > {PUBLISHED}"
    assert json.loads(loopwalk("report", "--schema").out) == report_schema()


def test_reports_fit_the_schema(faulty, comparison):
    jsonschema.Draft7Validator.check_schema(report_schema())
    validator = jsonschema.Draft7Validator(report_schema())
    for report in (as_data(faulty), comparison_data(comparison), read_json(SAMPLES / "report-1.json")):
        validator.validate(report)
    broken = comparison_data(comparison)
    del broken["scenarios"][0]["steps"][0]["kind"]
    broken["comparison"]["old"]["findings"][0]["severity"] = "grave"
    assert len(list(validator.iter_errors(broken))) == 2


def test_the_frozen_sample_still_loads_and_renders():
    run = load_run(SAMPLES / "report-1.json")
    assert [(finding.oracle, finding.scenario, finding.step) for finding in run.failed] == [
        ("round-trip", "settings", 4)
    ]
    assert all(run.failed[0].group in render() for render in renderers(run).values())


def with_new_keys(
    data, free=("oracles", "points", "reruns", "changes", "evidence", "args", "uses", "value", "expect")
):
    """In every record. The tables that `free` names have keys that are data."""
    if isinstance(data, list):
        return [with_new_keys(item) for item in data]
    if not isinstance(data, dict):
        return data
    kept = ("declarations", "harness", "suite", "capture", "curve", "expected", "error", *free)
    return {key: inner if key in kept else with_new_keys(inner) for key, inner in data.items()} | {
        "later": [1]
    }


def test_keys_that_a_later_release_added_are_passed_over(faulty, comparison):
    report = with_new_keys(as_data(faulty))
    report["declarations"]["commands"]["add"]["later"] = True
    Path("later.json").write_text(json.dumps(report))
    assert load_run(Path("later.json")) == faulty
    data = with_new_keys(json.loads(json.dumps(comparison_data(comparison))))
    assert comparison_from(data, Path("later.json")) == comparison


def edited(change):
    def text(report):
        change(report)
        return json.dumps(report)

    return text


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        pytest.param(lambda report: json.dumps(report)[:500], "not valid JSON", id="cut short"),
        pytest.param(lambda _: "", "not valid JSON", id="empty"),
        pytest.param(lambda _: "[" * 100_000, "not valid JSON", id="nested too deep"),
        pytest.param(lambda _: '{"steps": []}', "not the report of a run", id="other JSON"),
        pytest.param(edited(lambda report: report.update(format=2)), "Upgrade loopwalk", id="later format"),
        pytest.param(
            edited(lambda report: report.update(scenarios=7)),
            "scenarios: expected a list",
            id="scenarios not a list",
        ),
        pytest.param(
            edited(lambda report: report["findings"][0].update(step=99)),
            r"findings\[0\]: it names a step",
            id="no such step",
        ),
        pytest.param(
            edited(lambda report: report["findings"][0].update(branch=[0])),
            r"findings\[0\]: it names a step",
            id="no such branch",
        ),
        pytest.param(edited(lambda report: report.update(shard=[3])), "shard: ", id="half a shard"),
        pytest.param(
            edited(lambda report: report["findings"][0].update(held="no")),
            r"findings\[0\].held: expected true",
            id="held not a boolean",
        ),
    ],
)
def test_a_spoilt_report_is_refused_by_name(spoil, complaint):
    Path("bad.json").write_text(spoil(read_json(SAMPLES / "report-1.json")))
    with pytest.raises(InputError, match=f"bad.json: .*{complaint}"):
        load_run(Path("bad.json"))


def test_a_spoilt_comparison_is_refused(comparison):
    data = comparison_data(comparison)
    data["comparison"]["fixed"][0]["group"] = "unknown"
    Path("bad.json").write_text(json.dumps(data))
    with pytest.raises(InputError, match=r"bad\.json: comparison: "):
        comparison_from(read_report(Path("bad.json")), Path("bad.json"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_report_that_a_windows_shell_redirected_is_read(clean, encoding):
    Path("run.json").write_text(as_json(clean), encoding, newline="\r\n")
    assert load_run(Path("run.json")) == clean
