"""Runs on disk: the JSON record, saved runs and merged shards."""
