"""Calling the engine on a world, and turning what it did into a typed result."""
