"""Modules that are copied into the project's own Python, which may be old and lack loopwalk."""
