"""Adapters between optimisation models and the backends that solve them."""
