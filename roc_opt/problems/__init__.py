"""One point of a curve as an optimisation problem."""
