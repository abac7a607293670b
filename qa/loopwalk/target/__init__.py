"""target.toml: loading it, matching calls to its commands, and installing its engine."""
