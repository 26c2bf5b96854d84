"""Every error derives from RocOptError; those about input are also ValueErrors.

The subclasses of InputError are the faults that a caller may want to tell apart, as the command
line does to name the option that mends each.
"""

from roc_opt_solvers.errors import InputError, RocOptError, SolverError

__all__ = [
    "CellTypeError",
    "DecimalCommaError",
    "IdentifierError",
    "InputError",
    "MissingValueError",
    "PositiveLabelError",
    "RocOptError",
    "RuleFileError",
    "SolverError",
    "TextInNumbersError",
    "TooLargeError",
    "UnseenCategoryError",
    "UnusableColumnError",
]


class PositiveLabelError(InputError):
    """The labels do not say which class is positive, or ``pos_label`` is not one of them."""


class MissingValueError(InputError):
    """A label, a score or another value that cannot be filled in is missing."""


class TextInNumbersError(InputError):
    """A column of numbers holds an entry that is not a plain number, such as "?" or "12%"."""


class DecimalCommaError(TextInNumbersError):
    """A column of numbers seems to be written with decimal commas."""


class UnusableColumnError(InputError):
    """A column holds neither numbers nor categories: identifiers or dates, say."""


class IdentifierError(UnusableColumnError):
    """A column holds identifiers or free text, which tell nothing about new rows."""


class CellTypeError(UnusableColumnError, TypeError):
    """A cell holds an object such as a list; scikit-learn expects a TypeError for that."""


class UnseenCategoryError(InputError):
    """A rule from release 0.1.0 meets a category that its training rows lacked."""


class TooLargeError(InputError):
    """The input is past a stated size limit."""


class RuleFileError(InputError):
    """A rule file is damaged, or comes from a newer version of roc-opt."""
