"""What each release stored opens, pickles with plain pickle, and gives the answers that it gave."""

import json
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from released import store
from sklearn.base import clone

import roc_opt as ro
from roc_opt.migration import formats

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")

FILES = {}
for path in sorted(Path(store.__file__).parent.glob("*.zip")):
    with zipfile.ZipFile(path) as archive:
        FILES[path.stem] = {name: archive.read(name) for name in archive.namelist()}
KNOWN, CALLS = (
    {
        f"{version}/{name}": value
        for version, files in FILES.items()
        for name, value in json.loads(files.get(file, "{}")).items()
    }
    for file in ("answers.json", "calls.json")
)
PICKLES = {name: FILES[name[:5]][f"{name[6:]}.pkl"] for name in KNOWN}
ESTIMATORS = [name for name in KNOWN if " " in name]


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
    fitted, form, known = pickle.loads(PICKLES[name]), name.split()[1], KNOWN[name]
    if hasattr(fitted, "train_curve_") and fitted.pos_label_ == fitted.classes_[0]:
        # The changelog's one change of sign.
        known = known | {"decision_function": np.negative(known["decision_function"])}
    for each in (fitted, pickle.loads(pickle.dumps(fitted))):
        assert_same(store.answers(each, form), known, name)
    assert b"migration" not in pickle.dumps(fitted)
    assert repr(clone(fitted)) == repr(fitted)


@pytest.mark.parametrize("name", list(filter(store.can_be_saved, ESTIMATORS)))
def test_its_rules_move_to_json(name, tmp_path):
    X = store.FORMS[name.split()[1]](store.rows(1, 60)[0])
    pickle.loads(PICKLES[name]).rules_[-1].save(tmp_path / "rule.json")
    labels = np.reshape(KNOWN[name]["predict"], (60, -1))[:, -1]
    np.testing.assert_array_equal(ro.load_rule(tmp_path / "rule.json").predict(X), labels)


@pytest.mark.parametrize("name", [name for name in KNOWN if name not in ESTIMATORS])
def test_a_result_gives_its_old_answers(name):
    result = pickle.loads(PICKLES[name])
    known = KNOWN[name]
    if name == "0.1.0/folds":  # Its intervals are worked out on request, by today's method.
        known = {rate: known[rate] for rate in ("alpha", "fpr", "tpr")}
    assert_same(store.answer(result), known, name)
    assert " object at " not in repr(result)


@pytest.mark.parametrize("name", CALLS)
def test_a_rule_file_makes_its_old_calls(name, tmp_path):
    (tmp_path / "rule.json").write_bytes(FILES[name[:5]][f"rules/{name[6:]}.json"])
    rule = ro.load_rule(tmp_path / "rule.json")
    assert_same(store.calls(rule, name.split()[1]), CALLS[name], name)


@pytest.mark.parametrize("version", FILES)
def test_a_new_process_needs_no_import_first(version):
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).threshold_)"
    name = f"{version}/guaranteed frame"
    run = subprocess.run([sys.executable, "-c", code], input=PICKLES[name], capture_output=True)
    assert float(run.stdout) == KNOWN[name]["threshold_"]


def test_the_number_chooses_the_upgrades(monkeypatch):
    def noting(number):
        return lambda _, state: state | {"upgrades": [*state.get("upgrades", []), number]}

    monkeypatch.setattr(formats, "UPGRADES", {1: noting(1), 2: noting(2)})
    assert pickle.loads(PICKLES["0.1.0/cutoff frame"]).upgrades == [1, 2]
    assert pickle.loads(PICKLES["0.2.0/cutoff frame"]).upgrades == [2]
    today = ro.CutoffROC()
    today._labels = "a name that 0.1.0 also used"
    assert not hasattr(pickle.loads(pickle.dumps(today)), "upgrades")


@pytest.mark.parametrize(
    ("name", "kind"), [("randomised", ro.RandomisedRule), ("guarantee", ro.RuleReport)]
)
def test_an_old_result_becomes_todays_class(name, kind):
    result = pickle.loads(PICKLES[f"0.1.0/{name}"])
    assert type(result) is kind
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
