"""The error for use before fit. It is apart from roc_opt.errors, which loads no scikit-learn."""

from sklearn import exceptions

from roc_opt.errors import RocOptError


class NotFittedError(RocOptError, exceptions.NotFittedError):  # type: ignore[misc]
    """A method needs ``fit`` to have been called; also scikit-learn's error of this name."""


def check_fitted(estimator: object, attribute: str) -> None:
    """Refuse an estimator that lacks the attribute which its ``fit`` sets last."""
    if not hasattr(estimator, attribute):
        raise NotFittedError(f"This {type(estimator).__name__} is not fitted yet: call fit first.")
