"""Choosing penalties and bandwidths by cross-validation inside the training rows."""
