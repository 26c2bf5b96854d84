import json
import os
from pathlib import Path

import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

os.environ["MPLBACKEND"] = "Agg"

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(autouse=True, scope="session")
def _one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the folder of public data is absent")
    return SHARED


@pytest.fixture(scope="session")
def reference(shared):
    return json.loads((shared / "reference-values.json").read_text())


@pytest.fixture(scope="session")
def dataset(shared):
    return lambda name: pd.read_csv(shared / "data" / f"{name}.csv.gz")
