"""Hooks that send a coding agent back when its turn changed code that was not validated."""
