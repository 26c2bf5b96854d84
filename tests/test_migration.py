"""Format numbers in pickles, and the module paths of earlier releases."""

import copy
import pickle
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import roc_opt as ro
from roc_opt.migration import formats
from roc_opt.migration.paths import MOVED


def test_the_number_is_in_the_pickle_and_not_on_the_estimator():
    fitted = ro.CutoffROC([0.1]).fit(np.eye(4), [0, 0, 1, 1])
    names = set(vars(fitted))
    assert fitted.__getstate__()["_pickle_format"] == 3
    assert "_pickle_format" not in names
    for each in (fitted, pickle.loads(pickle.dumps(fitted)), copy.copy(fitted)):
        assert set(vars(each)) == names


def test_a_newer_format_is_refused(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(formats, "FORMAT", 4)
        stored = pickle.dumps(ro.CutoffROC())
    with pytest.raises(ro.InputError, match=r"CutoffROC .* format 4, .* format 3\. Upgrade"):
        pickle.loads(stored)


@pytest.mark.parametrize("old", MOVED)
def test_an_old_module_has_its_listed_names_and_hides_no_file(old):
    module = import_module(f"roc_opt.{old}")
    assert all(callable(getattr(module, name)) for name in " ".join(MOVED[old].values()).split())
    assert not hasattr(module, "np")
    path = Path(ro.__file__).parent.joinpath(*old.split("."))
    assert not path.exists()
    assert not path.with_suffix(".py").exists()


@pytest.mark.parametrize(
    "code",
    [
        "from roc_opt.curves.bands import Band",
        "from roc_opt.curves import bands; bands.Band",
        "import roc_opt; import roc_opt.curves.bands; roc_opt.curves.bands.Band",
        "import sys; hooks = [*sys.meta_path]; import roc_opt; assert sys.meta_path == hooks",
        # As pickle does, to find the module of a function that names none.
        "import sys, roc_opt; [getattr(m, 'expit', None) for m in [*sys.modules.values()]];"
        "assert 'numpy' not in sys.modules",
    ],
)
def test_old_paths_in_a_new_process(code, tmp_path):
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
