"""One finding as Markdown that can be pasted into the engine's issue tracker."""

from collections.abc import Sequence

from loopwalk.model.finding import Finding
from loopwalk.model.probe_text import circumstances
from loopwalk.model.run import Provenance
from loopwalk.model.trace import StepRecord
from loopwalk.report.markdown import code_block, inline_text
from loopwalk.report.words import step_label, system_calls
from loopwalk.text import counted, fenced, one_line, some

_STEPS_SHOWN, _PROBES_SHOWN = 30, 12


def bug_report(
    provenance: Provenance,
    finding: Finding,
    history: Sequence[StepRecord],
    commands: Sequence[str],
    script: str,
) -> str:
    """`history` leads to the finding, and `commands` are all that show the same defect."""
    engine = provenance.engine
    others = [f"`{name}`" for name in commands if name != finding.command]
    setting = [" ".join(filter(None, [engine.target, engine.release])), engine.runtime, provenance.platform]
    blocks = [
        f"# {inline_text(finding.title)}",
        inline_text(", ".join(filter(None, setting))),
        "## Steps",
        "In an empty folder:",
        code_block("\n".join(_steps(engine.target, history))),
        "## Expected",
        code_block(finding.expected),
        "## Seen",
        code_block(finding.seen),
    ]
    if isinstance(diff := finding.evidence.get("diff"), str) and diff:
        blocks.append(code_block(diff, "diff"))
    if calls := system_calls(finding):
        blocks += ["These are the system calls around that point:", code_block(calls)]
    if others:
        blocks.append(inline_text(f"The same shows with {some(others)}."))
    if finding.intermittent:
        blocks.append("It depends on timing or chance, so it may take several tries.")
    blocks += [
        "## Script",
        "This makes the files and the calls in a temporary folder. Its first lines say how to run it.",
        f"<details><summary>repro.sh</summary>\n\n{fenced(script.rstrip(), 'sh')}\n\n</details>",
        inline_text(f"Found by loopwalk: oracle {finding.oracle}, fingerprint {finding.fingerprint}."),
    ]
    return "\n\n".join(blocks) + "\n"


def _steps(program: str, history: Sequence[StepRecord]) -> list[str]:
    def line(record: StepRecord) -> str:
        if record.results:
            return " & ".join(
                call.invocation.shell("" if record.step.exec else program) for call in record.results
            )
        return f"# {step_label(record)}"

    lines = [line(record) for record in history]
    if (left_out := len(lines) - _STEPS_SHOWN) > 0:
        lines[:left_out] = [f"# {counted(left_out, 'earlier step')}, which the script has"]
    last = history[-1]
    starts = {probe.snapshot for probe in last.probes} | {state.start for state in last.states}
    for number, probe in enumerate(last.probes[:_PROBES_SHOWN], 1):
        name = f"probe {number}" if f"probe{number}" in starts else ""
        note = ", ".join(filter(None, [name, circumstances(last, probe)]))
        lines.append(one_line(probe.result.invocation.shell(program), 300) + (f"  # {note}" if note else ""))
    if (left_out := len(last.probes) - _PROBES_SHOWN) > 0:
        lines.append(f"# and {counted(left_out, 'more probe')}")
    return [one_line(text, 400) for text in lines]
