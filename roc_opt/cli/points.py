"""``roc-opt points``: fit a card to every row, cross-validate the method, and save the rule."""

from dataclasses import dataclass
from pathlib import Path

from typer import echo

from roc_opt.classifiers.point_score import PointScoreClassifier
from roc_opt.data.dataset import Dataset
from roc_opt.display import interval_text
from roc_opt.errors import InputError
from roc_opt.inference.rates import predictive_values
from roc_opt.studies.aim import Aim
from roc_opt.validation.cross_validation import cross_validated_curve

USUAL_SPECIFICITY = 0.9


@dataclass(frozen=True)
class CardOptions:
    specificity: float | None = None
    sensitivity: float | None = None
    max_items: int = 5
    max_points: int = 5
    items: list[str] | None = None
    required: list[str] | None = None
    barred: list[str] | None = None
    raises: list[str] | None = None
    lowers: list[str] | None = None
    prevalence: float | None = None
    delta: float | None = None
    seed: int = 0

    def estimator(self) -> PointScoreClassifier:
        if self.specificity is not None and self.sensitivity is not None:
            raise InputError("Give --specificity or --sensitivity, not both.")
        if both := set(self.raises or ()) & set(self.lowers or ()):
            raise InputError(f"{both.pop()!r} is given to both --raises and --lowers.")
        is_unstated = self.specificity is None and self.sensitivity is None
        specificity = USUAL_SPECIFICITY if is_unstated else self.specificity
        aim = Aim.read(specificity, self.sensitivity, prefix="--")
        return PointScoreClassifier(
            aim.alpha,
            self.max_items,
            self.max_points,
            delta=self.delta,
            guarantee=aim.guarantee,
            items=self.items or None,
            required=self.required,
            barred=self.barred,
            signs={**dict.fromkeys(self.raises or (), 1), **dict.fromkeys(self.lowers or (), -1)},
            prevalence=self.prevalence,
            random_state=self.seed,
        )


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
    y = data.labels.decode(data.positive)
    curve = cross_validated_curve(
        model,
        data.table,
        y,
        groups=data.groups,
        sample_weight=data.given_weight,
        counts=data.counts,
        random_state=model.random_state,
    )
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
