"""Opening what release 0.1.0 pickled. Nothing else knows its names or its attributes."""
