"""One finding as Markdown that can be pasted into the engine's issue tracker."""

from collections.abc import Sequence

from loopwalk.model.finding import Finding
from loopwalk.model.run import Provenance
from loopwalk.model.target import TargetSpec
from loopwalk.model.trace import StepRecord
from loopwalk.report import words
from loopwalk.report.markdown import code_block, inline_text
from loopwalk.report.shell_lines import shell_lines
from loopwalk.text import fenced, printable, some

_MOST_LINES = 200


def bug_report(
    provenance: Provenance,
    spec: TargetSpec,
    finding: Finding,
    history: Sequence[StepRecord],
    commands: Sequence[str],
    script: str,
) -> str:
    """`history` leads to the finding, and `commands` are all that show the same defect."""
    others = [f"`{name}`" for name in commands if name != finding.command]
    lines = printable(shell_lines(spec, provenance.engine, finding, history, public=True))
    blocks = [
        f"# {inline_text(finding.title)}",
        inline_text(f"Version: {words.engine_version(provenance.engine)}, {provenance.platform}"),
        "## Steps",
        *(
            ["These lines work in a temporary folder, with a home folder of their own.", fenced(lines, "sh")]
            if lines.count("\n") < _MOST_LINES
            else ["They are too many to read. The script below has them."]
        ),
        "## Expected",
        code_block(finding.expected),
        "## Seen",
        code_block(finding.seen),
    ]
    if isinstance(diff := finding.evidence.get("diff"), str) and diff and diff != finding.seen:
        blocks.append(code_block(diff, "diff"))
    if calls := words.system_calls(finding):
        blocks += ["These are the system calls around that point:", code_block(calls)]
    notes = [
        f"As a control, {control}." if (control := words.control(history[-1])) else "",
        words.why_it_matters(finding),
        f"The same shows with {some(others)}." if others else "",
        "It depends on timing or chance, so it may take several tries." if finding.intermittent else "",
    ]
    blocks += [
        *map(inline_text, filter(None, notes)),
        "## Script",
        "This takes the same steps, and tests for the defect if it can. Its first lines say how to run it.",
        f"<details><summary>repro.sh</summary>\n\n{fenced(script.rstrip(), 'sh')}\n\n</details>",
        inline_text(f"Found by loopwalk: oracle {finding.oracle}, id {finding.group}."),
    ]
    return "\n\n".join(blocks) + "\n"
