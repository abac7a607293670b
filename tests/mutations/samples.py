"""Files to mutate, and short ways to mutate them."""

import attrs

from loopwalk.mutations import BUILT_IN, Edit, Subject

BY_ID = {mutation.id: mutation for mutation in BUILT_IN}
OF_DATABASES = ["canary-index", "canary-constraint", "canary-trigger"]
KEEPING = [mutation.id for mutation in BUILT_IN if mutation.keeps and mutation.id not in OF_DATABASES]

YAML = """\
# The orchard
name: Orchard
status: 'open'
count: 3
tags: [pears, "plums"]
owner:
  name: Sam
  tools:
    - saw
    - rake
note: |
  first

  second
open: true
"""
TOML = '''\
# The orchard
name = "Orchard"
count = 3  # trees
note = """
first
second"""

[owner]
name = 'Sam'
tools = [
  "saw",
]
'''
JSON = '{\n  "name": "Café/Orchard",\n  "ratio": 1.50,\n  "owner": {"tools": ["saw", null], "on": true}\n}\n'
BODY = """\
# Plan: Orchard v2.1

The orchard is planted over three winters, starting from the *north* wall.

## Steps

- [x] **Step 1: Dig** - holes for the first twelve trees
- [ ] **Step 2: Plant** - pears

### Step 1: Dig

**Goal**: Every tree has a hole that is twice as wide as its roots
Status: In progress

```sh
dig --all
```

### Step 2: Plant

Status: Waiting

## Progress

| Step | Done | Notes |
|---|--:|---|
| 1. Dig | 2/2 | stony ground |
| 2. Plant | 0/3 | - |
"""
FILES = {"plan.md": f"---\n{YAML}---\n\n{BODY}", "plan.yaml": YAML, "plan.toml": TOML, "plan.json": JSON}


def subject(path: str, content: str | bytes | None = None) -> Subject:
    content = FILES[path] if content is None else content
    raw = content.encode() if isinstance(content, str) else content
    return Subject(path, raw, id_pattern=r"^#+ Step (\d+)", words=("Waiting", "Done"))


def content_after(file: Subject, edit: Edit | None) -> bytes:
    content = edit.files.get(file.path, file.content) if edit else file.content
    assert isinstance(content, bytes)
    return content


def mutated(name: str, text: str, path: str = "plan.md") -> str:
    file = subject(path, text)
    return content_after(file, BY_ID[name].apply(file)).decode()


def apply_all(file: Subject, names: list[str]) -> tuple[bytes, list[str]]:
    """The content after each of `names` in turn, and all the canaries that they reported."""
    canaries: list[str] = []
    for name in names:
        edit = BY_ID[name].apply(file)
        canaries += edit.canaries if edit else ()
        file = attrs.evolve(file, content=content_after(file, edit))
    return file.content, canaries
