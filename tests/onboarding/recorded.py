"""Recording commands against a shell script, with no inference after it."""

from pathlib import Path

from loopwalk.documents.convert import unstructure
from loopwalk.init.prompt import play, read_commands
from loopwalk.init.recording import Recorder
from loopwalk.init.tool import Tool

BOX = """case $1 in
add) shift; echo "$*" >> items ;;
load) cat >> items ;;
list) cat items ;;
serve) sleep 60 ;;
*) echo "no such command" >&2; exit 2 ;;
esac"""


def record(text, script=BOX, *, file="commands.txt", name="box", timeout=30):
    """Uncontained, in the current folder."""
    Path(f"{name}.sh").write_text(script)
    Path(file).write_bytes(text if isinstance(text, bytes) else text.encode())
    tool = Tool.of(["sh", f"{name}.sh"], None, (), timeout)
    with tool.bench({}).calling() as executor:
        recorder = Recorder(tool, executor)
        play(recorder, read_commands(Path(file), file, tool))
    return recorder


def steps_of(recorder):
    steps = [unstructure(call.step) for call in recorder.recorded]
    return [{key: value for key, value in step.items() if key != "outcome"} for step in steps]
