"""The classes of model."""

from enum import StrEnum


class Kind(StrEnum):
    """The classes of model by which a backend's abilities are known."""

    LP = "LP"
    QP = "QP"
    QCP = "QCP"
    EXPONENTIAL = "exponential cone"
    NLP = "NLP"
    MILP = "MILP"
    MIQP = "MIQP"
