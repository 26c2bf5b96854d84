"""The classes that old pickles name and that no longer exist, or held other attributes."""

from typing import Any

from roc_opt.rules import named_ratios, printing, randomised


class Stored:
    pass


class RatioScore(Stored):
    pass


class _MirroredScore(Stored):
    pass


class GivenScore(Stored):
    pass


class RuleReport(printing.RuleReport):
    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, heading=f"{state['heading']}\n{state['table'].to_string()}")
        object.__setattr__(self, "__class__", printing.RuleReport)


class RandomisedRule(randomised.RandomisedRule):
    def __setstate__(self, state: dict[str, Any]) -> None:
        rule = self.mixing(state["estimator"].rules_, state["mixture"], state["training"])
        vars(self).update(state | vars(rule))
        object.__setattr__(self, "__class__", randomised.RandomisedRule)


TableEncoder = FeatureMap = LinearRules = ClassifierRules = TableScore = Stages = Stored
_LinearOrQuadratic, _Isotonic = named_ratios.LinearOrQuadratic, named_ratios.Isotonic
