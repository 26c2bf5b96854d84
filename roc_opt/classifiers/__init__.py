"""The estimators that fit one rule."""
