"""The exact search over directions for the 0/1 loss. Numba is imported when a search starts."""
