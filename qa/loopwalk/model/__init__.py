"""Frozen records, and the one converter that reads and writes them."""
