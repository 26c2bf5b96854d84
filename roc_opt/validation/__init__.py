"""Cross-validated curves, comparisons of methods, and scorers."""
