"""The built-in oracles."""
