"""FasterRisk at its defaults on one split. points.py runs this in FasterRisk's own environment."""

import sys
import time

import numpy as np
from fasterrisk.fasterrisk import RiskScoreOptimizer

if __name__ == "__main__":
    split = np.load(sys.argv[1])
    items, labels = split["items"].astype(float), np.where(split["positive"], 1.0, -1.0)
    start = time.process_time()
    optimizer = RiskScoreOptimizer(items, labels, k=5)
    optimizer.optimize()
    _, _, points = optimizer.get_models(0)  # The card of least logistic loss.
    seconds = time.process_time() - start
    np.savez(sys.argv[2], scores=split["test_items"] @ points, seconds=seconds)
