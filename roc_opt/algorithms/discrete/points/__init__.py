"""Searches for point scores: a quick one, and one that proves its answer."""
