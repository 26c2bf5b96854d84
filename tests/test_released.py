"""What release 0.1.0 pickled opens with plain pickle, and gives the answers that it gave."""

import json
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from released import store
from sklearn.base import clone

import roc_opt as ro

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")

with zipfile.ZipFile(store.ARCHIVE) as archive:
    KNOWN = json.loads(archive.read("answers.json"))
    PICKLES = {name: archive.read(f"{name}.pkl") for name in KNOWN}
ESTIMATORS = [name for name in KNOWN if " " in name]
OWN_CODE = ("bayes", "pipeline", "search", "own_kernel", "weighted_logistic", "zone_logistic")


def assert_same(now, then, where):
    if isinstance(then, dict):
        for name in then:
            assert_same(now[name], then[name], f"{where}: {name}")
    elif np.asarray(then).dtype.kind == "f":
        np.testing.assert_allclose(now, then, rtol=1e-7, atol=1e-7, err_msg=where)
    else:
        assert now == then, where


@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_estimator_gives_its_old_answers_and_can_be_stored_again(name):
    fitted, form = pickle.loads(PICKLES[name]), name.split()[1]
    for each in (fitted, pickle.loads(pickle.dumps(fitted))):
        assert_same(store.answers(each, form), KNOWN[name], name)
    assert b"migration" not in pickle.dumps(fitted)
    assert repr(clone(fitted)) == repr(fitted)


@pytest.mark.parametrize("name", [n for n in ESTIMATORS if not any(w in n for w in OWN_CODE)])
def test_its_rules_move_to_json(name, tmp_path):
    X = store.FORMS[name.split()[1]](store.rows(1, 60)[0])
    pickle.loads(PICKLES[name]).rules_[-1].save(tmp_path / "rule.json")
    labels = np.reshape(KNOWN[name]["predict"], (60, -1))[:, -1]
    np.testing.assert_array_equal(ro.load_rule(tmp_path / "rule.json").predict(X), labels)


@pytest.mark.parametrize("name", [name for name in KNOWN if name not in ESTIMATORS])
def test_a_result_gives_its_old_answers(name):
    result = pickle.loads(PICKLES[name])
    known = KNOWN[name]
    if name == "folds":  # Its intervals are worked out on request, by today's method.
        known = {rate: known[rate] for rate in ("alpha", "fpr", "tpr")}
    assert_same(store.answer(result), known, name)
    assert " object at " not in repr(result)


def test_a_new_process_needs_no_import_first():
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).threshold_)"
    name = "guaranteed frame"
    run = subprocess.run([sys.executable, "-c", code], input=PICKLES[name], capture_output=True)
    assert float(run.stdout) == KNOWN[name]["threshold_"]
