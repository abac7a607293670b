"""Turning traces into findings."""
