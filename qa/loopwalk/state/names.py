"""The names that records give to paths: from the project, `~/`, `$TMPDIR/` or `../`."""

from loopwalk.model.globs import BESIDE, HOME, SCRATCH
from loopwalk.target.engine import FOLDERS

PROJECT_ROOT = "."
ROOTS = {PROJECT_ROOT: FOLDERS["project"], HOME: FOLDERS["home"], SCRATCH: FOLDERS["scratch"]}
_NAMES = {folder: name for name, folder in ROOTS.items()}


def name_of(path: str) -> str:
    """The name that records give to a path from the workspace's own folder."""
    top, _, rest = path.partition("/")
    root = _NAMES.get(top)
    if root is None:
        return f"{BESIDE}/{path}"
    if not rest:
        return root
    clashes = rest.partition("/")[0] in (HOME, SCRATCH)  # an engine that fails to expand `~` makes one
    return rest if root == PROJECT_ROOT and not clashes else f"{root}/{rest}"


def path_of(name: str) -> str:
    top, _, rest = name.partition("/")
    if top == BESIDE:
        return rest
    return f"{ROOTS[top]}/{rest}".rstrip("/") if top in ROOTS else f"{ROOTS[PROJECT_ROOT]}/{name}"
