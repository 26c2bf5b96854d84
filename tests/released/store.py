"""Fit every estimator, and store it with its answers: python tests/released/store.py VERSION

Run in a checkout of a release, this writes VERSION.zip: pickles, rule files and the manual's code.
The tests ask the same questions of what it stored.
"""

import json
import pickle
import re
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import roc_opt as ro
from roc_opt.rates import fpr, tpr

ALPHAS = [0.05, 0.2]
ATTRIBUTES = (
    *("coef_", "intercept_", "threshold_", "feature_names_", "feature_names_in_", "classes_"),
    *("pos_label_", "n_features_in_", "alphas_", "weights_", "loss_", "width_", "gamma_"),
    *("prevalence_", "n_holdout_", "rank_", "cv_results_", "train_curve_", "holdout_curve_"),
)


def rows(seed, size=240):
    """A frame and its labels, of which the positive one sorts first. RandomState never changes."""
    random = np.random.RandomState(seed)
    ill = np.arange(size) % 2 == 1
    a, b = (random.normal(size=(size, 2)) * (1 + 2 * ill[:, None]) + 2 * ill[:, None]).T
    site = np.where(random.rand(size) < 0.3 + 0.3 * ill, "north", "south")
    return pd.DataFrame({"a": 50 + 10 * a, "b": b, "site": site}), np.where(ill, "ill", "well")


FORMS = {
    "frame": lambda X: X,
    "numbers": lambda X: X[["a", "b"]],
    "array": lambda X: X[["a", "b"]].to_numpy(),
    "marker": lambda X: X[["a"]],
    "scores": lambda X: X["a"],
    "blanks": lambda X: X.assign(b=X["b"].mask(X.index % 7 == 0), site=X["site"].mask(X["b"] > 5)),
    "crossed": lambda X: X.assign(u=X.index % 4 < 2, v=(X.index + 1) % 4 < 2),
    "wide": lambda X: np.random.RandomState(len(X)).normal(size=(len(X), 400)) + X[["b"]].values,
}


def estimators():
    pipeline = make_pipeline(SimpleImputer(), LogisticRegression())
    search = GridSearchCV(LogisticRegression(), {"C": [0.1, 1]}, scoring=ro.tpr_scorer(0.2), cv=2)
    rbf = ro.ConstrainedROC([0.1], kernel="rbf")
    zone = {"max_fpr": 0.1, "max_fnr": 0.1}
    stages = {"first_max_fpr": 0.05, "first_max_fnr": 0.05, "prevalence": 0.2}
    return {
        "constrained frame": ro.ConstrainedROC(ALPHAS),
        "psi array": ro.ConstrainedROC(ALPHAS, penalty=ro.Penalty(l2=1e-3), standardize=False),
        "panel numbers": ro.ConstrainedROC(ALPHAS, max_features=1),
        "rbf frame": ro.ConstrainedROC(ALPHAS, kernel="rbf"),
        "poly numbers": ro.CutoffROC(ALPHAS, kernel="poly", degree=2),
        "own_kernel array": ro.CutoffROC(ALPHAS, kernel=laplacian_kernel),
        "cutoff frame": ro.CutoffROC(ALPHAS),
        "cutoff_bayes frame": ro.CutoffROC(ALPHAS, estimator=GaussianNB()),
        "cutoff_pipeline numbers": ro.CutoffROC(ALPHAS, estimator=pipeline),
        "weighted frame": ro.WeightedROC(),
        "weighted_logistic frame": ro.WeightedROC([0.3, 0.6], estimator=LogisticRegression()),
        "precision frame": ro.ConstrainedPrecisionRecall([0.7], 0.3),
        "guaranteed frame": ro.NeymanPearsonClassifier(0.1),
        "mirrored array": ro.NeymanPearsonClassifier(0.1, guarantee="fnr"),
        "guaranteed_rbf frame": ro.NeymanPearsonClassifier(0.1, estimator=rbf, guarantee="fnr"),
        "guaranteed_search frame": ro.NeymanPearsonClassifier(0.1, estimator=search),
        "mirrored_pipeline numbers": ro.NeymanPearsonClassifier(
            0.1, estimator=pipeline, guarantee="fnr"
        ),
        "guaranteed scores": ro.NeymanPearsonClassifier(0.1, estimator="precomputed"),
        "ratio frame": ro.LikelihoodRatio(),
        "ratio_logistic frame": ro.LikelihoodRatio("logistic"),
        "ratio_equal array": ro.LikelihoodRatio("gaussian_equal"),
        "ratio_unequal frame": ro.LikelihoodRatio("gaussian_unequal"),
        "ratio_isotonic marker": ro.LikelihoodRatio("isotonic"),
        "ratio_bayes frame": ro.LikelihoodRatio(GaussianNB()),
        "zone frame": ro.NeutralZoneClassifier(**zone),
        "zone scores": ro.NeutralZoneClassifier(**zone, delta=0.2, estimator="precomputed"),
        "zone_logistic frame": ro.NeutralZoneClassifier(
            min_ppv=0.7, min_npv=0.9, prevalence=0.2, estimator=LogisticRegression()
        ),
        "stages frame": ro.TwoStageClassifier(["a"], **stages, max_fpr=0.1),
        "gappy_stages array": ro.TwoStageClassifier([1], **stages),
        "constrained blanks": ro.ConstrainedROC(ALPHAS, monotone={"a": 1}),
        "constrained wide": ro.CutoffROC(ALPHAS),
        "additive blanks": ro.ConstrainedROC(ALPHAS, kernel="additive"),
        "pairwise crossed": ro.CutoffROC(ALPHAS, kernel="pairwise"),
        "costly numbers": ro.ConstrainedROC(ALPHAS, costs={"a": 1, "b": 2}, max_cost=2),
        "segments frame": ro.ConstrainedROC([0.2]),
        "segments_each frame": ro.CutoffROC([0.2], thresholds="each"),
        "segments_guaranteed frame": ro.NeymanPearsonClassifier(0.2, 0.2, thresholds="each"),
        "card blanks": ro.PointScoreClassifier(0.1, required=["site", "b is blank"]),
        "card_guaranteed frame": ro.PointScoreClassifier(0.1, delta=0.1, guarantee="fnr"),
        "card_exact frame": ro.PointScoreClassifier(0.1, 2, search="exact", prevalence=0.2),
        "zone_additive frame": ro.NeutralZoneClassifier(**zone, kernel="additive"),
        "zone marker": ro.NeutralZoneClassifier(**zone),
        "stages_guaranteed frame": ro.TwoStageClassifier(
            ["a"], first_max_fpr=0.2, first_max_fnr=0.2, prevalence=0.2, max_fpr=0.4, delta=0.3
        ),
    }


def plain(value):
    """Arrays, frames and reports as lists."""
    value = value.to_frame() if hasattr(value, "to_frame") else value
    if isinstance(value, pd.DataFrame):
        numbers = value.select_dtypes("number")
        return {str(name): numbers[name].tolist() for name in numbers}
    return np.asarray(value).tolist()


def answers(fitted, form):
    X, y = rows(1, 60)
    X = FORMS[form](X)
    found = {name: getattr(fitted, name) for name in ATTRIBUTES if hasattr(fitted, name)}
    for name in ("decision_function", "predict", "scores", "decide", "refer"):
        if hasattr(fitted, name):
            found[name] = getattr(fitted, name)(X)
    for name in ("summary", "referral_curve"):
        if hasattr(fitted, name):
            found[name] = getattr(fitted, name)()
    if hasattr(fitted, "evaluate"):
        found["evaluate"] = fitted.evaluate(X, y)
    if hasattr(fitted, "problems_"):
        pairs = zip(fitted.problems_, fitted.solutions_, strict=True)
        found["objectives"] = [p.objective(s.coef, s.intercept) for p, s in pairs]
    return {name: plain(value) for name, value in found.items()}


def results(fitted):
    """Other things that users may have stored, and a question for each."""
    X, y = rows(1, 60)
    ill, curve = y == "ill", ro.roc_curve(y, X["a"], pos_label="ill")
    return {
        "randomised": fitted["constrained frame"].randomised_rule(0.1),
        "randomised_end": fitted["constrained frame"].randomised_rule(0.9),
        "band": curve.band(),
        "intervals": curve.intervals(),
        "auc_test": ro.compare_auc(ill, X["a"], X["b"]),
        "folds": ro.cross_validated_curve(ro.CutoffROC(ALPHAS), X, ill),
        "check": ro.check_misspecification(X, ill, ALPHAS),
        "guarantee": fitted["guaranteed frame"].summary(),
        "referrals": fitted["stages frame"].referral_curve(),
        "zone_report": fitted["zone frame"].summary(),
        "card_report": fitted["card blanks"].summary(),
        "rule": fitted["additive blanks"].rules_[0],
        "problem": ro.RateProblem(X, ill, maximize=tpr(), subject_to=fpr() <= 0.1),
        "solution": ro.ConstrainedProblem(X[["a", "b"]], ill, 0.1).solve(),
        "study": ro.study(*rows(2, 120), specificity=0.9, prevalence=0.2, pos_label="ill"),
    }


def answer(result):
    if hasattr(result, "positive_probability"):
        return plain(result.positive_probability(rows(1, 60)[0]))
    if isinstance(result, ro.Rule):
        return plain(result.scores(rows(1, 60)[0]))
    if isinstance(result, ro.Problem):
        return plain(result.objective([0.1, 1, -1], -5))
    if isinstance(result, ro.Study):
        return plain(result.accuracy) | {"calls": plain(result.rule.decide(rows(1, 60)[0]))}
    return plain(
        result.point if isinstance(result, ro.Solution) else getattr(result, "interval", result)
    )


def rules(fitted, others):
    """Every rule that can be saved, under a name that ends in the form of its table."""
    problem = others["problem"]
    return {name: each.rules_[0] for name, each in fitted.items() if can_be_saved(name)} | {
        "randomised frame": others["randomised"],
        "problem frame": problem.rule(problem.solve()),
        "study frame": others["study"].rule,
    }


def can_be_saved(name):
    own_code = ("bayes", "pipeline", "search", "own_kernel", "weighted_logistic", "zone_logistic")
    return not any(word in name for word in own_code)


def calls(rule, form):
    X = FORMS[form](rows(1, 60)[0])
    if isinstance(rule, ro.RandomisedRule):
        return {"decide": plain(rule.decide(X, random_state=0))}
    return {name: plain(getattr(rule, name)(X)) for name in ("scores", "decide", "predict")}


def manual():
    """The code on each page."""
    for page in [*Path().glob("*.md"), *Path("docs").glob("*.md")]:
        fences = re.findall(
            r"^```(?:python|sh|bash|console)\n.*?^```$", page.read_text(), re.M | re.S
        )
        if fences:
            yield page.name, "\n\n".join(fences)


def main(version):
    X, y = rows(0)
    fitted, known = {}, {}
    for name, estimator in estimators().items():
        table = FORMS[name.split()[1]](X).copy()
        if name.startswith("gappy"):
            table[::5, 0] = np.nan
        segments = {"segments": "site"} if name.startswith("segments") else {}
        fitted[name] = estimator.set_params(pos_label="ill").fit(table, y, **segments)
        known[name] = answers(estimator, name.split()[1])
    others = results(fitted)
    known |= {name: answer(result) for name, result in others.items()}
    saved = rules(fitted, others)
    path = Path(__file__).with_name(f"{version}.zip")
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_LZMA) as archive,
        tempfile.TemporaryDirectory() as folder,
    ):
        archive.writestr("answers.json", json.dumps(known))
        for name, value in (fitted | others).items():
            archive.writestr(f"{name}.pkl", pickle.dumps(value))
        made = {name: calls(rule, name.split()[1]) for name, rule in saved.items()}
        archive.writestr("calls.json", json.dumps(made))
        for name, rule in saved.items():
            rule.save(Path(folder, "rule.json"))
            archive.write(Path(folder, "rule.json"), f"rules/{name}.json")
        for name, code in manual():
            archive.writestr(f"manual/{name}", code)


if __name__ == "__main__":
    main(sys.argv[1])
