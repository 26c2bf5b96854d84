"""Opening what earlier releases pickled. Nothing else knows their names or attributes."""
