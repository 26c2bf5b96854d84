"""A user's columns to a model's features, and back."""
