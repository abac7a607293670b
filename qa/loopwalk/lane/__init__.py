"""The pytest lane: scenarios as test items, over the runner that the CLI uses."""
