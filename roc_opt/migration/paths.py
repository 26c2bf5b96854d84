"""The modules that old pickles name, served from where their classes live now."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

STORED = "migration.stored"
MOVED = {
    "curves.bands": ["inference.bands"],
    "curves.delong": ["inference.delong"],
    "curves.neutral_zone": ["guarantees.bounds"],
    "curves.rates": ["inference.rates"],
    "curves.two_stage": ["guarantees.two_stage"],
    "curves.zone_rates": ["guarantees.zone_rates"],
    "data.features": [STORED],
    "data.kernels": ["features.kernels"],
    "data.table": [STORED, "features.encoding"],
    "estimators.likelihood_ratio": [STORED, "classifiers.likelihood_ratio"],
    "estimators.neutral_zone": ["classifiers.neutral_zone"],
    "estimators.neyman_pearson": [STORED, "classifiers.neyman_pearson"],
    "estimators.randomised": ["rules.randomised"],
    "estimators.rules": [STORED],
    "estimators.scorers": ["validation.scorers"],
    "estimators.stages": [STORED],
    "estimators.table_score": [STORED],
    "estimators.two_stage": ["classifiers.two_stage"],
    "estimators.validation_check": ["validation.misspecification"],
    "estimators.validation_folds": ["validation.cross_validation"],
}


class OldModules(MetaPathFinder, Loader):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package, _, rest = name.partition(".")
        return ModuleSpec(name, self) if package == "roc_opt" and rest in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        homes = [import_module(f"roc_opt.{new}") for new in MOVED[module.__name__.split(".", 1)[1]]]

        def find(name: str) -> Any:
            for home in homes:
                if not name.startswith("__") and hasattr(home, name):
                    return getattr(home, name)
            raise AttributeError(f"{module.__name__} has no {name}.")

        vars(module)["__getattr__"] = find


def install() -> None:
    sys.meta_path.append(OldModules())
