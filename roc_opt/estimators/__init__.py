"""Curve estimators and one-rule classifiers, in scikit-learn's conventions."""
