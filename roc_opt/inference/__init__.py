"""Intervals, bands, the bootstrap and tests."""
