"""Time and peak memory of `roc-opt predict`, and of reading files, each in a process of its own.

The plain way is pandas.read_csv, a pickled scikit-learn pipeline, and to_csv. Unix only.
"""

import argparse
import os
import pickle
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from harness import report, simulated
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import roc_opt as ro

# A child's peak starts at its parent's, so a small process stands between.
METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, peak)
"""
PLAIN = """
import pickle, sys, pandas as pd
model, table = pickle.load(open("plain.pickle", "rb")), pd.read_csv(sys.argv[1])
score = model.decision_function(table)
table.assign(score=score, prediction=1 * (score > 0)).to_csv("calls.csv", index=False)
"""
READ = """
import sys, roc_opt.cli.curve
roc_opt.cli.curve.run_curve = lambda *_: None
sys.exit(roc_opt.cli.main(["curve", *sys.argv[1:], "--label", "y"]))
"""
PANDAS_READ = """
import sys, pandas as pd, roc_opt.cli.curve
pd.read_excel(name, engine="calamine") if "xlsx" in (name := sys.argv[1]) else pd.read_csv(name)
"""


def measured(folder: Path, *arguments: str) -> dict[str, float]:
    """With cached bytecode, as after an installation, and on one thread."""
    settings = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": ""}
    settings.setdefault("PYTHONPYCACHEPREFIX", str(folder / "bytecode"))
    command = [sys.executable, "-c", METER, *arguments]
    figures = map(float, subprocess.check_output(command, cwd=folder, env=settings).split())
    return dict(zip(("seconds", "CPU seconds", "peak MB"), figures, strict=True))


def patients(rows: int, markers: int = 8) -> pd.DataFrame:
    """An identifier, markers with six decimals (one 5% blank), a site and the label."""
    X, y = simulated(rows, markers)
    rng = np.random.default_rng(1)
    X[rng.random(rows) < 0.05, 1] = np.nan
    table = pd.DataFrame(X.round(6)).add_prefix("m")
    table.insert(0, "id", [f"{n:09d}" for n in range(rows)])
    return table.assign(site=rng.choice(["north", "south", "east"], rows), y=1 * y)


def save_rules(folder: Path) -> list[str]:
    table = patients(1500)
    X, y = table.drop(columns=["id", "y"]), table["y"]
    rules = {
        kernel: ro.CutoffROC([0.1], kernel=kernel).fit(X, y).rules_[0]
        for kernel in ("linear", "additive", "pairwise", "rbf")
    }
    by_segment = ro.CutoffROC([0.1], thresholds="each").fit(X, y, segments="site")
    rules |= {
        "by segment": by_segment.rules_[0],
        "point score": ro.PointScoreClassifier().fit(X, y).rule_,
        "zone": ro.NeutralZoneClassifier(max_fpr=0.1, max_fnr=0.1).fit(X, y).rule_,
        "two-stage": ro.TwoStageClassifier(
            first_stage=["m0", "m2"], prevalence=0.2, first_max_fpr=0.05, first_max_fnr=0.05
        )
        .fit(X, y)
        .rule_,
        "randomised": ro.CutoffROC([0.05, 0.2]).fit(X, y).randomised_rule(0.1),
    }
    for name, rule in rules.items():
        rule.save(folder / f"{name}.json")
    numbers = make_pipeline(SimpleImputer(), StandardScaler()), list(X.columns[:-1])
    columns = make_column_transformer(numbers, (OneHotEncoder(), ["site"]))
    model = make_pipeline(columns, LogisticRegression()).fit(X, y)
    (folder / "plain.pickle").write_bytes(pickle.dumps(model))
    return list(rules)


def predict(rule: str, file: str) -> list[str]:
    return ["-m", "roc_opt", "predict", f"{rule}.json", file, "--output=calls.csv", "--overwrite"]


def small_file(folder: Path, rules: list[str], repeats: int) -> None:
    patients(100).to_csv(folder / "small.csv", index=False)
    ways = {"import pandas": ["-c", "import pandas"], "plain way": ["-c", PLAIN, "small.csv"]}
    ways |= {rule: predict(rule, "small.csv") for rule in rules}
    runs = [{"100 rows": way, **measured(folder, *ways[way])} for way in [*ways] * repeats]
    rows = (
        pd.DataFrame(runs).groupby("100 rows", sort=False, as_index=False).min().to_dict("records")
    )
    ratios = {"× pandas": "seconds", "× its CPU": "CPU seconds"}
    report([row | {name: row[of] / rows[0][of] for name, of in ratios.items()} for row in rows])


def tall_file(folder: Path, rules: list[str], most: int) -> None:
    header, body = patients(most // 10).to_csv(index=False).split("\n", 1)
    rows = []
    for copies, kinds in ((1, rules), (10, rules[:1])):
        (folder / "tall.csv").write_text(f"{header}\n{body * copies}")
        ways = {"plain way": ["-c", PLAIN, "tall.csv"]}
        ways |= {rule: predict(rule, "tall.csv") for rule in kinds}
        size = f"{most // 10 * copies:,}"
        rows += [{"rows": size, "way": way, **measured(folder, *ways[way])} for way in ways]
    report(rows)


def reading(folder: Path, most: int) -> None:
    """`roc-opt curve` up to its fit, at a size and at ten times as many rows."""
    measured(folder, "-c", "import roc_opt.cli.curve")  # Caches the bytecode.
    rows = []
    for scale in (1, 10):
        tall = patients(most // 100 * scale)
        codes = np.random.default_rng(2).zipf(1.3, len(tall)) % 900
        files = {
            "tall.csv": tall,
            "tall.csv.gz": tall,
            "categories.csv": tall.assign(ward=[f"ward {chr(256 + k)}" for k in codes]),
            "wide.csv": patients(100 * scale, 4990),
            "book.xlsx": tall.head(5000 * scale),
        }
        for name, table in files.items():
            (table.to_excel if "xlsx" in name else table.to_csv)(folder / name, index=False)
            peer = {f"pandas' {k}": v for k, v in measured(folder, "-c", PANDAS_READ, name).items()}
            shape = "{:,} × {:,}".format(*table.shape)
            rows.append({"file": name, "shape": shape} | measured(folder, "-c", READ, name) | peer)
    report(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000, help="of the tallest file")
    parser.add_argument("--repeats", type=int, default=7, help="on the small file")
    parser.add_argument("--reading", action="store_true", help="time reading for a fit instead")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        if options.reading:
            reading(Path(name), options.rows)
        else:
            saved = save_rules(Path(name))
            small_file(Path(name), saved, options.repeats)
            tall_file(Path(name), saved, options.rows)
