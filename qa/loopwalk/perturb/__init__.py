"""Branches that vary one step. A property's families are made from these parts."""
