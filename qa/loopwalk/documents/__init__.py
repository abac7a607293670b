"""Reading and writing TOML and JSON, and converting them to and from records."""
