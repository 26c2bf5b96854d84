"""``roc-opt points``: fit a card to every row, cross-validate the method, and save the rule."""

from pathlib import Path

from typer import echo

from roc_opt.classifiers.point_score import PointScoreClassifier
from roc_opt.data.dataset import Dataset
from roc_opt.display import interval_text
from roc_opt.errors import InputError
from roc_opt.inference.rates import predictive_values
from roc_opt.validation.cross_validation import cross_validated_curve


def run_points(data: Dataset, notes: list[str], model: PointScoreClassifier, path: Path) -> None:
    echo("\n".join(notes))
    model.set_params(pos_label=data.labels.pos_label).fit_dataset(data)
    model.rule_.save(path)
    echo(f"\n{model.summary()!r}\n")
    try:
        echo(_cross_validated(model, data))
    except InputError as error:
        echo(f"There are no cross-validated rates, as a fold has too little to fit. {error}")
    echo(f"\nFor `roc-opt predict`: {path}")


def _cross_validated(model: PointScoreClassifier, data: Dataset) -> str:
    y, seed = data.labels.decode(data.positive), model.random_state
    curve = cross_validated_curve(model, data.table, y, groups=data.groups, random_state=seed)
    rates = curve.to_frame().iloc[0]
    lines = [f"  sensitivity {rates['tpr']:.3f}", f"  specificity {1 - rates['fpr']:.3f}"]
    if curve.has_intervals:
        ends = rates[["tpr_low", "tpr_high"]], 1 - rates[["fpr_high", "fpr_low"]]
        for k, interval in enumerate(ends):
            lines[k] += f" (approximate {interval_text(interval, level=0.95)})"
    if model.prevalence is not None:
        ppv, npv = predictive_values(rates["fpr"], rates["tpr"], model.prevalence)
        lines.append(f"  PPV {ppv:.3f} and NPV {npv:.3f} at prevalence {model.prevalence:.4g}")
    heading = "To expect on new cases, by cross-validation (each fold chose its own card and cut):"
    return "\n".join([heading, *lines])
