from triage.conftest import elsewhere  # noqa: F401
