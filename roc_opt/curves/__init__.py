"""ROC curves, their thresholds and areas, and predictive values. Knows no model or solver."""
