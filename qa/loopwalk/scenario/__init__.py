"""Scenario files: loading, checking, and filling in their templates."""
