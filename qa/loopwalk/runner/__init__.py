"""The one runner behind the CLI, the pytest plugin and the Python API."""
