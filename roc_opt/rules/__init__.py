"""The fitted rule: scoring, printing, JSON and SQL."""
