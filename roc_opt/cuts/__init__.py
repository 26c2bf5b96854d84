"""From held-out scores and limits on rates to the cuts of a rule."""
