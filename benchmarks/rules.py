"""Scoring a million rows with a rule, beside one NumPy product: python benchmarks/rules.py"""

import tempfile
from pathlib import Path
from timeit import repeat

import numpy as np

import roc_opt as ro

rng = np.random.default_rng(0)
X, coef = rng.normal(size=(10**6, 20)), rng.normal(size=20)
fitted = ro.ConstrainedROC([0.05]).fit(X[:2000], X[:2000] @ coef > 3 * rng.normal(size=2000))
with tempfile.TemporaryDirectory() as folder:
    fitted.rules_[0].save(Path(folder, "rule.json"))
    rule = ro.load_rule(Path(folder, "rule.json"))

product = min(repeat(lambda: X @ coef, number=1, repeat=15))
for call in (rule.scores, rule.decide, rule.predict):
    seconds = min(repeat(lambda call=call: call(X), number=1, repeat=15))
    print(f"{call.__name__:8}{1000 * seconds:5.1f} ms, {seconds / product:.1f} times the product")
