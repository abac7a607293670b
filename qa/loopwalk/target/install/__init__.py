"""Installing engines and runtimes into the user's cache."""

from loopwalk.target.install.conda_forge import install_conda
from loopwalk.target.install.packages import install_engine, why_not_installable
from loopwalk.target.install.runtimes import find_runtime
from loopwalk.target.install.store import Say, engines_folder, installed, uninstall_all

__all__ = [
    "Say",
    "engines_folder",
    "find_runtime",
    "install_conda",
    "install_engine",
    "installed",
    "uninstall_all",
    "why_not_installable",
]
