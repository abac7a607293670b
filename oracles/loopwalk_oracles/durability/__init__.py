"""Kills, failed writes and races, each made at the write points of a call."""
