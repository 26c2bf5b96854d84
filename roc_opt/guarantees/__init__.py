"""Thresholds whose error rates are bounded: the umbrella rule, zones and two stages."""
