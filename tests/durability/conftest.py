from target.shell import shell  # noqa: F401
