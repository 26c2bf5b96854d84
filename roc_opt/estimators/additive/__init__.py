"""Learning the features of additive and pairwise rules from the training rows."""
