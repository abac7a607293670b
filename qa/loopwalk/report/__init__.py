"""Saving a run, and showing it: at the terminal, and as JSON, JUnit, Markdown or a page."""
