"""Taking commands from a README."""

import pytest

from loopwalk.errors import InputError
from onboarding.recorded import record, steps_of

README = """\
# Box

```sh
pip install box
mkdir build && cd build
```

```bash
echo kale > seed.txt
```

```console
$ box add one
box: it's added (1 | 2)
$ cat items
one
```

1. In a list:

   ```
   box add two
   It's added
   {
     "id": 2
   }
   box add 'three
   lines'
   ```

Indented:

    % box load < seed.txt

```python
box = Box()
```

```
mkdir unlabelled
```

```sh
touch afterwards
```
"""


@pytest.mark.parametrize(
    "saved",
    [README.encode(), README.replace("\n", "\r\n").rstrip().encode("utf-8-sig"), README.encode("utf-16")],
    ids=["clean", "BOM and CRLF", "UTF-16"],
)
def test_the_blocks_that_use_the_tool_are_taken_with_those_that_prepare_for_them(saved):
    recorder = record(saved, file="README.md")
    assert steps_of(recorder) == [
        {"write": "seed.txt", "text": "kale\n"},
        {"run": ["add", "one"]},
        {"run": ["add", "two"]},
        {"run": ["add", "three\nlines"]},
        {"run": ["load"], "stdin": "kale\n"},
    ]
    assert not recorder.notes


@pytest.mark.parametrize("prompt", ["", "$ "])
@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("box add <name> now", "<name> is a placeholder"),
        ('box add "<name>"', "is a placeholder"),
        ("box add [options] x", "[options] is a placeholder"),
        ("box add FILE...", "is a placeholder"),
        ("box add $(date)", "no shell"),
        ("box add $TOKEN", "$TOKEN has no value"),
        ("box serve &", "background"),
        ("for x in a b; do box add x; done", "shell syntax"),
        ("if true; then\n  box add x\nfi", "shell syntax"),
        ("again() {\n  box add x\n}", "shell syntax"),
        ("cd elsewhere", "no folder"),
        ("cp missing here", "cp ended with status 1"),
        ("box install -g box", "installs software"),
        ("git clone somewhere", "`git clone` is not run"),
        ("no-such-program x", "is not run"),
    ],
)
def test_a_line_that_cannot_be_taken_is_skipped_with_a_note(prompt, line, why):
    block = "".join(f"{prompt}{each}\n" for each in ["box add a", *line.split("\n"), "box list"])
    recorder = record(f"Text\n\n```sh\n{block}```", file="README.md")
    assert steps_of(recorder) == [{"run": ["add", "a"]}, {"run": ["list"]}]
    [note] = recorder.notes
    assert note.startswith("README.md:5: skipped: ") and why in note


def test_a_hang_is_skipped():
    recorder = record("```\nbox serve\nbox add a\n```", file="README.md", timeout=2)
    assert recorder.notes == ["README.md:2: skipped: it did not end within 2 s."]
    assert steps_of(recorder) == [{"run": ["add", "a"]}]


def test_no_installer_runs_and_no_outside_file_is_touched_even_uncontained(tmp_path, monkeypatch):
    (programs := tmp_path / "bin").mkdir()
    for name in ("pip", "npm", "brew", "curl", "sudo", "unheard-of"):
        (programs / name).write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
        (programs / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(programs), prepend=":")
    lines = ["pip install box", "npm install -g box", "A=1 brew install box", "curl x | box load"]
    lines += [
        "sudo box add b",
        "N=$(unheard-of)",
        "echo y | unheard-of",
        f"touch {tmp_path}/ran",
        "box add a",
    ]
    recorder = record("```sh\n" + "".join(f"$ {line}\n" for line in lines) + "```", file="README.md")
    assert steps_of(recorder) == [{"run": ["add", "a"]}] and len(recorder.notes) == len(lines) - 1
    assert not (tmp_path / "ran").exists()


def test_a_document_that_never_runs_the_tool_is_refused():
    with pytest.raises(InputError, match=r"README\.md: no shell block in it runs `box`"):
        record("```sh\nadd a\n```", file="README.md")
