"""What takes two builds of an engine at once: upgrades, differential walks and bisecting."""
