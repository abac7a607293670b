"""A QA harness for command-line tools that keep state."""
