"""Starts, paths along a curve, the DC loop and working sets."""
