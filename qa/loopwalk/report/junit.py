"""JUnit XML: a suite for each scenario, and a case for each step."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from loopwalk.model.finding import Doubt, Finding
from loopwalk.model.labels import engine_label
from loopwalk.model.release_comparison import Comparison, Outcome
from loopwalk.model.run import Group, Run
from loopwalk.model.trace import StepRecord, Trace
from loopwalk.report import comparison as compared
from loopwalk.report import words
from loopwalk.text import counted, one_line, printable

_TAGS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def as_junit(outcome: Outcome) -> str:
    if isinstance(outcome, Comparison):
        return _document(
            compared.title(outcome), [*_suites(compared.excused(outcome)), _comparison_suite(outcome)]
        )
    made = _suites(outcome)
    if outcome.verdict == "inconclusive":
        made.append(_new_suite(outcome, "loopwalk"))
        _add_verdict(made[-1], outcome.verdict, words.verdict_detail(outcome))
    return _document(engine_label(outcome), made)


def _comparison_suite(comparison: Comparison) -> Element:
    """What was fixed and what changed. A change is a failure only under --fail-on-change."""
    suite = _new_suite(comparison.new, "comparison")
    for group in comparison.fixed_groups:
        _add_note(suite, f"fixed: {group.example.title}", _described(comparison.old, group.example))
    for command, changes in comparison.changes.items():
        rows = compared.change_rows(compared.by_weight(changes), comparison.new)
        told = "\n".join(f"{label}: {text}" for label, text in rows)
        if comparison.fail_on_change and not all(change.accepted for change in changes):
            case = _add_case(suite, f"changed: {command}")
            SubElement(case, "failure", message="a change that is not accepted").text = printable(told)
        else:
            _add_note(suite, f"changed: {command}", told)
    for group in comparison.going_back:
        _add_note(suite, group.example.title, _described(comparison.old, group.example))
    for missed, (_, text) in zip(comparison.not_run, compared.not_run_rows(comparison), strict=True):
        _add_skipped(suite, f"not run on the {missed.side} release: {missed.scenario}", text)
    for section in compared.untried_sections(comparison, full=True):
        lines = (f"{label}: {text}".removeprefix(": ") for label, text in section.rows)
        _add_note(suite, section.heading.lower(), "\n".join(lines))
    _add_verdict(suite, comparison.verdict, compared.verdict_detail(comparison))
    return suite


def _document(name: str, members: Iterable[Element]) -> str:
    root = Element("testsuites", name=one_line(name))
    root.extend(members)
    for element in (*root, root):
        cases = list(element.iter("testcase"))
        element.set("tests", str(len(cases)))
        for key, tag in _TAGS.items():
            if element is not root or key != "skipped":
                element.set(key, str(sum(case.find(tag) is not None for case in cases)))
        element.set("time", f"{sum(float(case.get('time', 0)) for case in cases):.3f}")
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _suites(run: Run) -> list[Element]:
    findings, doubts = words.by_step(run.findings), words.by_step(run.doubts)
    made = []
    for trace in run.traces:
        made.append(suite := _new_suite(run, trace.name))
        if trace.not_run:
            _add_skipped(suite, trace.name, trace.not_run)
        for index, record in enumerate(trace.steps):
            case = _step_case(suite, trace, index, record)
            _outcome(run, case, findings[trace.name, index], doubts[trace.name, index])
        _add_untried(suite, trace)
    return made


def _add_untried(suite: Element, trace: Trace) -> None:
    if trace.steps_left:
        why = f"{counted(trace.steps_left, 'scripted step')} left untried"
        _add_error(_add_case(suite, "untried steps"), why)
    for family, commands in trace.perturbations_left.items():
        _add_skipped(suite, f"untried: {family}", f"not begun or not finished on {', '.join(commands)}")


def _new_suite(run: Run, name: str) -> Element:
    provenance = run.provenance
    suite = Element("testsuite", name=one_line(f"{provenance.engine.target}.{name}"))
    suite.set("timestamp", one_line(provenance.started.removesuffix("+00:00")))
    properties = SubElement(suite, "properties")
    for key, value in (("engine", engine_label(run)), ("stamps", words.stamps(run))):
        SubElement(properties, "property", name=key, value=one_line(value))
    return suite


def _add_case(suite: Element, name: str, seconds: float = 0.0) -> Element:
    return SubElement(
        suite, "testcase", classname=suite.get("name", ""), name=one_line(name), time=f"{seconds:.3f}"
    )


def _add_skipped(suite: Element, name: str, why: str) -> None:
    SubElement(_add_case(suite, name), "skipped", message=one_line(why))


def _add_error(case: Element, *reasons: str) -> None:
    """Some viewers show the message, and GitLab shows only the text."""
    SubElement(case, "error", message=one_line(reasons[0])).text = printable("\n".join(reasons))


def _add_note(suite: Element, name: str, text: str) -> None:
    SubElement(_add_case(suite, name), "system-out").text = printable(text)


def _add_verdict(suite: Element, verdict: str, detail: str) -> None:
    """A CI that reads only this file must not take an inconclusive run for a pass."""
    case = _add_case(suite, "verdict")
    if verdict == "inconclusive":
        _add_error(case, detail)


def _step_case(suite: Element, trace: Trace, index: int, record: StepRecord) -> Element:
    number = str(index + 1).zfill(len(str(len(trace.steps))))  # viewers sort by name
    name = " ".join(
        filter(None, [number, record.at and f"[{record.at}]", record.step.name or words.step_label(record)])
    )
    return _add_case(suite, name, sum(result.seconds for result in record.results))


def _outcome(run: Run, case: Element, findings: Sequence[Finding], doubts: Sequence[Doubt]) -> None:
    failed = [finding for finding in findings if finding.fails]
    held = list(filter(words.is_held_violation, findings))
    blocking = [doubt for doubt in doubts if doubt.blocking]
    if failed:
        failure = SubElement(
            case, "failure", message=one_line(failed[0].title), type=one_line(failed[0].oracle)
        )
        failure.text = "\n\n".join(_described(run, finding) for finding in failed)
    elif blocking:
        _add_error(case, *map(words.doubt_label, blocking))
    elif held:  # an expected failure, as pytest writes one
        SubElement(
            case, "skipped", type="held", message=one_line(f"{words.standing(held[0])}: {held[0].title}")
        )
    notes = [_described(run, finding) for finding in findings if not finding.fails]
    notes += [printable(f"inconclusive: {words.doubt_label(doubt)}") for doubt in doubts]
    if notes:
        SubElement(case, "system-out").text = "\n\n".join(notes)


def _described(run: Run, finding: Finding) -> str:
    rows = words.facts(run, Group((finding,)))
    rows += [("repro", words.replay_command(finding))] if finding.repro else []
    head = f"{finding.title} ({finding.oracle}, {words.standing(finding)})"
    return printable("\n".join([head, *(f"{label}: {text}" for label, text in rows)]))
