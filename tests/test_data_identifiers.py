"""Identifiers are refused whatever the order of the rows, and measurements never are."""

import numpy as np
import pandas as pd
import pytest

import roc_opt as ro
from roc_opt.data.dataset import Source
from roc_opt.data.identifiers import has_identifier_name, numbers_identify
from roc_opt.errors import IdentifierError

RNG = np.random.default_rng(0)
IDENTIFIERS = {
    "gaps": ("v", np.sort(RNG.choice(400, 120, replace=False))),
    "two series": ("v", np.r_[1001:1031, 5001:5031]),
    "steps": ("v", np.arange(40) * 10),
    "a few twice": ("v", np.r_[0:200, 7, 90]),
    "as text": ("v", np.arange(50).astype(str)),
    "sparse and named": ("Sample code number", RNG.integers(10**6, 10**8, 50)),
    "floats and named": ("patientId", np.arange(30.0).repeat(4)),
    "visits": ("subject", np.array([f"s{k}" for k in range(30)]).repeat(6)),
}


@pytest.mark.parametrize("kind", IDENTIFIERS)
def test_a_frame_with_an_identifier_is_an_error_that_names_it(kind):
    name, values = IDENTIFIERS[kind]
    for order in (values, RNG.permutation(values)):
        with pytest.raises(IdentifierError, match=name):
            ro.CutoffROC().fit(pd.DataFrame({name: order}), np.arange(len(order)) % 2)


def test_a_measurement_can_be_declared_and_an_array_is_taken_as_it_is():
    table = pd.DataFrame({"id": np.arange(40)})
    for X in (table.astype("Float64"), table.to_numpy()):
        assert ro.CutoffROC([0.1]).fit(X, table["id"] > 19).coef_[0, 0] > 0


def test_sorted_whole_measurements_are_kept():
    rng = np.random.default_rng(0)
    taken = [
        numbers_identify("platelets", np.sort(np.rint(rng.lognormal(scale, 0.5, size))))
        for size in (20, 60, 200, 1000)
        for scale in np.linspace(1, 16, 500)
    ]
    assert sum(taken) <= 1


@pytest.mark.parametrize(
    "name", ["patient age", "copy number", "loan amount", "lipid", "NO", "Number of samples", 3]
)
def test_these_names_are_no_identifiers(name):
    assert not has_identifier_name(name)


def is_refused(name, values):
    try:
        return Source.whole(pd.DataFrame({name: values})).levels is None
    except IdentifierError:
        return True


def test_markers_with_names_like_those_of_identifiers_are_kept():
    rng = np.random.default_rng(0)
    titres = rng.lognormal(6, 1, 240).astype(int)
    names = ["ID50", "ID50 titer", "ID score", "Id1 expression", "ID-1", "sNr", "SNR", "NO", "PT"]
    assert not [name for name in names if is_refused(name, titres)]
    assert not is_refused("LV ID", rng.integers(35, 60, 240))


def test_sparse_identifiers_are_known_by_their_names():
    sparse = np.random.default_rng(0).choice(10**6, 120, replace=False)
    names = ["PID", "RID", "eid", "USUBJID", "userid", "patient_nbr", "encounter_nbr", "barcode"]
    names += ["hospital number", "NHS number", "No.", "Pt", "SK_ID_CURR", "tube id"]
    for values in (sparse, sparse[:30].repeat(2)):
        assert not [name for name in names if not is_refused(name, values)]


def test_a_blank_does_not_hide_a_running_number():
    assert is_refused("v", np.r_[np.nan, 1:100])
