from hostile.contained import sentinel, server  # noqa: F401
from target.shell import shell  # noqa: F401
