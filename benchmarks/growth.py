"""How time and memory grow: each job at a usual size, then with ten times the rows or columns.

A cell is processor seconds, then the megabytes that the job adds to its process. Each runs in a
process of its own on one thread, on a frame, after a small run that loads what it needs.
A number in a job's name counts its segments, limits or labels.
"""

import argparse
import io
import resource
import tempfile
import time
from contextlib import redirect_stdout
from functools import partial

import numpy as np
import pandas as pd
from harness import in_own_process, report, shape_of, simulated

import roc_opt as ro
from roc_opt.cli import main
from roc_opt.rates import call_rate, called, f1, fpr, tpr, undecided

ALPHAS = [0.01, 0.05, 0.1, 0.2]
RIDGE = ro.Penalty(l2=1e-3)
CAP = fpr() <= 0.1


def fit_of(estimator, **options):
    return lambda X, y: estimator.fit(X, y, **options)


def by_segment(X, y):
    ro.ConstrainedROC([0.05]).fit(X, y, segments=np.arange(len(y)) % 3)


def own_problem(X, y):
    limits = [fpr(where=X["x0"] > 0) <= 0.05, call_rate() <= 0.2]
    ro.RateProblem(X, y, maximize=tpr(), subject_to=limits).solve()


def score_intervals(X, y):
    curve = ro.roc_curve(y, marker := X["x0"] + 2 * y)
    curve.sensitivity_at(0.9), curve.youden_cuts(), ro.compare_auc(y, marker, X["x1"])


def use_rule(X, y):
    rule = ro.CutoffROC([0.1], penalty=RIDGE).fit(X, y).rules_[0]
    repr(rule), rule.to_sql(), rule.apply(X), rule.evaluate(X, y)


def in_rates(X, y, limits=CAP, **options):
    options = {"maximize": tpr(), "subject_to": limits} | options
    return ro.RateClassifier(**options).fit(X, y)


def sites_of(y, count):
    return np.char.add("site ", (np.arange(len(y)) % count).astype(str))


def cap_by_site(X, y, count=3, **options):
    in_rates(X.assign(site=sites_of(y, count)), y, fpr(by="site") <= 0.2, **options)


def many_limits(X, y, count=3):
    flags = {f"flag{k}": np.random.default_rng(k).random(len(y)) < 0.5 for k in range(count)}
    in_rates(X.assign(**flags), y, [fpr(where={name: True}) <= 0.1 for name in flags])


def several_labels(X, y, count=3):
    labels = np.where(y, 0, 1 + np.arange(len(y)) % (count - 1))
    caps = [called(0, given=k) <= 0.1 for k in range(1, count)]
    in_rates(X, labels, caps, maximize=called(0, given=0))


def with_new_rows(job, count=3):
    """The job gets a rule that half of the rows fitted, and the other half."""

    def run(X, y):
        X, half = X.assign(site=sites_of(y, count)), len(y) // 2
        job(ro.CutoffROC([0.1]).fit(X[:half], y[:half]).rules_[0], X[half:], y[half:])

    return run


def validation(rule, X, y):
    ro.validate(rule, X, y, "site")


def new_cut(rule, X, y):
    rule.recut(X, y, segments="site")


def paper(X, y, count=3):
    follow_up = np.random.default_rng(0).exponential(np.where(y, 0.5, 3))
    event, weight = ro.outcome_at(1, follow_up, y)
    options = {"required": ["x0"], "segments": sites_of(y, count), "sample_weight": weight}
    ro.study(X, event, specificity=0.9, **options)


def command(X, y):
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        rows, rule, calls = (f"{folder}/{name}" for name in ("a.parquet", "a.json", "calls.csv"))
        X.to_parquet(rows)
        ro.CutoffROC([0.1]).fit(X, y).rules_[0].save(rule)
        main(["predict", rule, rows, "--risk", "--output", calls])


JOBS = {
    "constrained": fit_of(ro.ConstrainedROC(ALPHAS)),
    "cutoff": fit_of(ro.CutoffROC()),
    "weighted": fit_of(ro.WeightedROC()),
    "precision": fit_of(ro.ConstrainedPrecisionRecall([0.4, 0.6], "sample")),
    "psi": fit_of(ro.ConstrainedROC(ALPHAS, penalty=RIDGE)),
    "lasso": fit_of(ro.CutoffROC(penalty=ro.Penalty(l1=3e-3))),
    "bounds": fit_of(ro.ConstrainedROC(ALPHAS, bounds=(0, None))),
    "segments": by_segment,
    "rates": own_problem,
    "rbf": fit_of(ro.ConstrainedROC(ALPHAS, kernel="rbf")),
    "pairwise": fit_of(ro.ConstrainedROC(ALPHAS, kernel="pairwise")),
    "zero_one": fit_of(ro.ConstrainedROC([0.1], "zero_one", formulation="dc")),
    "panel": fit_of(ro.ConstrainedROC([0.1], max_features=3, formulation="dc")),
    "card": fit_of(ro.PointScoreClassifier()),
    "guarantee": fit_of(ro.NeymanPearsonClassifier(0.1, 0.1)),
    "ratio": fit_of(ro.LikelihoodRatio()),
    "quadratic": fit_of(ro.LikelihoodRatio("gaussian_unequal")),
    "zone": fit_of(ro.NeutralZoneClassifier(max_fpr=0.1, max_fnr=0.1)),
    "stages": fit_of(
        ro.TwoStageClassifier(["x0"], first_max_fpr=0.05, first_max_fnr=0.05, prevalence=0.2)
    ),
    "misspecification": ro.check_misspecification,
    "study": lambda X, y: ro.study(X, y, specificity=0.9),
    "intervals": score_intervals,
    "rule": use_rule,
    "one cap": in_rates,
    "its export": lambda X, y: in_rates(X, y).problem_.to_pyomo(),
    "f1": partial(in_rates, maximize=f1()),
    "hidden": partial(cap_by_site, hidden="site"),
    "delta": partial(cap_by_site, delta=0.1),
    "undecided": partial(in_rates, limits=[fpr() <= 0.1, undecided() <= 0.3]),
    "3 labels": several_labels,
    "10 labels": partial(several_labels, count=10),
    "reasons": with_new_rows(lambda rule, X, y: (rule.risk(X), rule.reasons(X))),
    "dialect": with_new_rows(lambda rule, X, y: rule.to_sql("postgres", "risk")),
    "parquet": command,
    "sites": lambda X, y: ro.study(X, y, specificity=0.9, sites=sites_of(y, 3)),
    **{
        f"{name}, {count}": job
        for count in (3, 30)
        for name, job in {
            "caps": partial(cap_by_site, count=count),
            "limits": partial(many_limits, count=count),
            "validate": with_new_rows(validation, count),
            "recut": with_new_rows(new_cut, count),
            "paper": partial(paper, count=count),
        }.items()
    },
}


def measure(name, shape, started):
    def table(rows, columns):
        X, y = simulated(rows, columns, 0.4)
        return pd.DataFrame(X).add_prefix("x"), y

    JOBS["pairwise" if name == "study" else name](*table(1200, 4))
    X, y = table(*shape_of(shape))
    started()
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    JOBS[name](X, y)
    grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    return f"{time.process_time() - start:.2f} s, {grown:.0f} MB"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", default=JOBS, choices=JOBS)
    parser.add_argument(
        "--shapes", nargs="+", default=["2000x20", "20000x20", "2000x200", "200x5000"]
    )
    parser.add_argument("--give-up", type=float, default=120, help="after so many seconds")
    given = parser.parse_args()
    report(
        [
            {"job": job}
            | {s: in_own_process(measure, (job, s), given.give_up) for s in given.shapes}
            for job in given.jobs
        ]
    )
