"""Parsers for the file formats that loopwalk knows."""
