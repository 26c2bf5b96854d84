"""The curve estimators and their tuning, in scikit-learn's conventions."""
