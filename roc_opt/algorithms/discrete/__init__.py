"""The direction search, big-M values and line walks."""
