"""Carrying a project through an engine, and recording what happens."""
