"""ROC curves, their areas and uncertainty, and predictive values. Knows no model or solver."""
