"""From a cut for each segment to the score that a rule uses."""

import numpy as np
import pandas as pd

from roc_opt.arrays import Floats
from roc_opt.data.arguments import read_choice, refuse_unused
from roc_opt.data.segments import Segments
from roc_opt.errors import InputError
from roc_opt.features.encoding import Encoding
from roc_opt.features.terms import Category, levels_of
from roc_opt.rules.scores import LinearScore, Score, SumScore


def has_own_cuts(thresholds: str, segments: Segments | None) -> bool:
    """Whether each segment is to have a threshold of its own."""
    each = read_choice("thresholds", thresholds, ("one", "each")) == "each"
    refuse_unused("without segments in fit", thresholds=each and segments is None)
    if each and segments is not None and segments.column is None:
        raise InputError(
            'With thresholds="each" the rule must read a new row\'s segment, so segments must be '
            "the name of a column of X."
        )
    return each


def less_cuts(score: Score, segments: Segments, cuts: Floats) -> Score:
    """The score less its row's cut. A new or blank segment has no cut, and is refused."""
    assert segments.column is not None
    encoding = Encoding(score.header, (Category(segments.column, segments.names),))
    offsets = LinearScore(encoding, np.asarray(cuts[0] - cuts[1:]), -float(cuts[0]))
    return SumScore((score, offsets), scale=score.scale)


def without_cuts(score: Score) -> tuple[Score, "pd.Series[float] | None"]:
    """The inverse of ``less_cuts``. The cuts are by segment, under the name of their column."""
    if not (isinstance(score, SumScore) and (offsets := score.cuts)):
        return score, None
    (term,) = offsets.column_terms
    names = pd.Index(levels_of(term, term.column), name=score.header.keys[term.column])
    return score.parts[0], pd.Series(-offsets.intercept - np.append(0.0, offsets.coef), names)
