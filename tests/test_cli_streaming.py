"""`predict` gives the same bytes, notes and errors wherever its blocks end."""

import csv
import io
import os
import random
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import roc_opt as ro
from roc_opt.cli import main
from roc_opt.cli.app import Classes, Selection
from roc_opt.cli.columns import select
from roc_opt.cli.notation import Notation
from roc_opt.cli.opening import TableFile
from roc_opt.errors import TooLargeError


def rows(size, seed=0):
    rng = np.random.default_rng(seed)
    ill = rng.random(size) < 0.4
    a, b = rng.normal(size=(2, size)) + ill
    b[rng.random(size) < 0.1] = np.nan
    return pd.DataFrame({"a": a, "b": b, "site": rng.choice(["north", "south"], size)}), ill


def fitted_rules():
    X, y = rows(300)
    fixed = {"penalty": ro.Penalty(l2=0.1)}
    rules = {
        kernel: ro.CutoffROC([0.2], kernel=kernel, **fixed).fit(X, y).rules_[0]
        for kernel in ("linear", "rbf", "poly")
    }
    stages = ro.TwoStageClassifier(["a"], prevalence=0.4, first_max_fpr=0.1, first_max_fnr=0.1)
    segments = ro.CutoffROC([0.2], thresholds="each").fit(X, y, segments="site")
    return rules | {
        "pairwise": ro.CutoffROC([0.2], kernel="pairwise").fit(X, y).rules_[0],
        "card": ro.PointScoreClassifier(max_items=3).fit(X, y).rule_,
        "zone": ro.NeutralZoneClassifier(max_fpr=0.1, max_fnr=0.1).fit(X, y).rule_,
        "two-stage": stages.fit(X, y).rule_,
        "segments": segments.rules_[0],
        "randomised": ro.CutoffROC([0.1, 0.4]).fit(X, y).randomised_rule(0.25),
    }


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    for name, rule in fitted_rules().items():
        rule.save(folder / name)
    return folder


@pytest.fixture
def predict(saved, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("roc_opt.cli.delimited.BLOCK_BYTES", 1)

    def predict(content, *options, rule="linear", block=3):
        monkeypatch.setattr("roc_opt.cli.delimited.FEWEST_BLOCK_ROWS", block + 1)
        Path("new.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return main(["predict", str(saved / rule), "new.csv", *options]), *capsys.readouterr()

    return predict


def table_of(out):
    return pd.read_csv(io.StringIO(out), converters={"score": lambda text: float(text or "nan")})


KINDS = ["linear", "pairwise", "card", "zone", "two-stage", "segments", "randomised", "rbf", "poly"]


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_rule_gives_its_own_calls_to_the_last_digit(predict, saved, kind):
    X, seed = rows(40, seed=1)[0], [7] * (kind == "randomised")
    expected = ro.load_rule(saved / kind).apply(X, *seed)
    for block in (1, 7, 99):
        options = [f"--seed={each}" for each in seed]
        calls = table_of(predict(X.to_csv(index=False), *options, rule=kind, block=block)[1])
        assert_array_equal(calls[["score", "decision"]], expected[["score", "decision"]])


def test_no_kind_of_rule_loads_scipy_or_scikit_learn(saved, tmp_path):
    rows(5)[0].to_csv(tmp_path / "new.csv", index=False)
    code = (
        "import sys; from roc_opt.cli import main\n"
        "for rule in sys.argv[1:]: assert not main(['predict', rule, 'new.csv'])\n"
        "print(*sys.modules)"
    )
    command = [sys.executable, "-c", code, *(saved / kind for kind in KINDS)]
    modules = set(subprocess.check_output(command, text=True, cwd=tmp_path).split())
    assert modules & {"pandas", "scipy", "sklearn", "matplotlib", "numba"} == {"pandas"}


STYLES = [
    lambda r: f"{r.gauss(0, 2):.2f}",
    lambda r: f"{r.gauss(0, 2):.2f}".replace(".", ","),
    lambda r: f"{r.uniform(1, 9):.3f}",
    lambda r: f"{r.randrange(1000, 9000):,}",
    lambda r: f"${r.randrange(900)}",
    lambda r: str(r.randrange(900)),
    lambda r: r.choice("01"),
    lambda r: r.choice(["true", "FALSE"]),
]
ODD_CELLS = ["", "", "NA", "-", "<0.5", ">1,200", "1.200", "1,234.5", "1,5", "€3", "$1,234,567"]
ODD_CELLS += ["true", "2", "0.5", "inf", "1e308", "ND", "lost", "-99", "(3)", "5 902", "1_0", "NAN"]
ODD_LINES = [[], [""] * 3, ["Total", "1", "2"], ["See the notes"], ["1"], ["1"] * 6, ["mg/L", "%"]]


def ugly_file(seed):
    """Its content and options. The oddities fall anywhere, so that some come late."""
    r = random.Random(seed)
    styles = [r.choice(STYLES)] * 2 if r.random() < 0.5 else r.choices(STYLES, k=2)
    extra = r.choice([[], [], ["id"], [""]])
    body = [
        [*(style(r) for style in styles), r.choice(["north", "south"]), *[""] * len(extra)]
        for _ in range(r.choice([3, 14, 36]))
    ]
    for _ in range(r.choice([0, 1, 1, 2, 9])):
        r.choice(body)[r.randrange(3 + len(extra))] = r.choice(ODD_CELLS)
    body = [[*row, ""] for row in body] if r.random() < 0.1 else body
    for _ in range(r.choice([0, 0, 0, 1, 3])):
        body.insert(r.choice([0, r.randrange(len(body)), len(body)]), r.choice(ODD_LINES))
    lines = [["Results"]] * (r.random() < 0.2) + [["a", "b", "site", *extra], *body]
    csv.writer(text := io.StringIO(), delimiter=r.choice(",;\t")).writerows(lines)
    options = ["--missing=-99", "--missing=a=2", "--decimal=,", "--decimal=.", "--thousands=,"]
    return text.getvalue(), r.sample(options, r.choice([0, 0, 1]))


def test_ugly_files_give_the_same_in_blocks_as_whole(predict):
    failures = 0
    for seed in range(60):
        content, options = ugly_file(seed)
        whole = predict(content, *options, rule=KINDS[seed % 6], block=99)
        assert predict(content, *options, rule=KINDS[seed % 6], block=2 + seed % 5) == whole, seed
        failures += whole[0]
    assert 10 < failures < 45


def with_column(cells, separator=","):
    return pd.DataFrame({"a": cells, "b": 1, "site": "north"}).to_csv(index=False, sep=separator)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1.200"] * 9 + [f"{n},5" for n in range(10)], [1200] * 9 + [n + 0.5 for n in range(10)]),
        (["1,200"] * 9 + ["1,200.5"], [1200] * 9 + [1200.5]),
        (["1.200", "950"] * 4 + ["0.5"], [1.2, 950] * 4 + [0.5]),
        (["true"] * 9 + ["0"], [1] * 9 + [0]),
    ],
)
def test_a_late_cell_settles_how_early_ones_are_read(predict, cells, numbers):
    found, expected = (table_of(predict(with_column(each, ";"))[1]) for each in (cells, numbers))
    assert_array_equal(found["score"], expected["score"])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["$1"] * 9 + ["€1"], "mixes the currencies '$', '€'"),
        (["950"] * 9 + ["1.200"], "whole numbers beside '1.200'"),
        (["1\n", "lost", *"1234567", "gone"], "'lost', 'gone' at line 4 and 12"),
        ([*"123456789", "inf", *"123", "inf"], "(inf) at line 11."),
    ],
)
def test_a_late_fault_is_placed_and_nothing_is_written(predict, cells, message):
    status, out, err = predict(with_column(cells))
    assert (status, out, message in err) == (1, "", True)
    Path("calls.csv").write_text("earlier")
    assert predict(with_column(cells), "--output=calls.csv", "--overwrite")[0] == 1
    assert Path("calls.csv").read_text() == "earlier"
    assert sorted(os.listdir()) == ["calls.csv", "new.csv"]


def test_a_late_byte_of_another_encoding_is_refused(predict):
    content = (with_column([1] * 3000) + "1,1,Zürich\n").encode("cp1252")
    status, out, err = predict(content, block=500)
    assert (status, out, "--encoding" in err) == (1, "", True)


def test_notes_count_the_whole_file_once(predict):
    table = pd.DataFrame({"a": ["<1", "", "2"] * 4, "b": 1, "site": [*"pqrstuvwpq", "north", ""]})
    assert predict(table.to_csv(index=False))[2].splitlines() == [
        "Column 'a': 4 blank; 4 at a detection limit.",
        "Column 'site': 1 blank; 10 of a category rare or unseen in training "
        "('p', 'q', 'r', 's', 't', 'u', …).",
    ]


def test_text_passes_through(predict):
    texts = ["007", "1" * 30, "1e5", "NA", 'a "b", c', "x\ny", "x\r\ny", "x\ry", "é", "-2.50", ""]
    texts += ["-1e-05", "a\0b", "\0\1"]
    table = pd.DataFrame({"a": 1, "b": 1, "site": "north", "note": [*texts, "-1+1", "-1e", "=A1"]})
    out = predict(table.to_csv(index=False, quoting=csv.QUOTE_ALL))[1]
    written = [row[3] for row in csv.reader(io.StringIO(out, newline=""))]
    assert written == ["note", *texts, "'-1+1", "'-1e", "'=A1"]


def test_the_input_is_never_the_output(predict):
    content = with_column([1, 2])
    predict(content)
    os.link("new.csv", "link.csv")
    for name in ("new.csv", "./new.csv", "link.csv"):
        assert predict(content, "--output", name, "--overwrite")[0] == 2
        assert Path("new.csv").read_bytes() == content.encode()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes here")
def test_a_pipe_is_not_replaced_by_a_file(predict):
    os.mkfifo("pipe")
    assert "cannot be written" in predict(with_column([1]), "--output=pipe", "--overwrite")[2]
    assert Path("pipe").is_fifo()


def test_memory_does_not_grow_with_the_file(saved, tmp_path):
    code = (
        "import sys, pyarrow, tracemalloc, roc_opt.cli.predict, roc_opt.cli.delimited as d\n"
        "d.BLOCK_BYTES = 2**15; tracemalloc.start(); assert not roc_opt.cli.main(sys.argv[1:])\n"
        "print(tracemalloc.get_traced_memory()[1] + pyarrow.default_memory_pool().max_memory())"
    )
    header, body = rows(20_000)[0].to_csv().split("\n", 1)
    command = [sys.executable, "-c", code, "predict", saved / "linear", "new.csv", "--overwrite"]
    peaks = []
    for copies in (2, 10):
        (tmp_path / "new.csv").write_text(f"{header}\n{body * copies}")
        printed = subprocess.check_output([*command, "--output=calls.csv"], cwd=tmp_path)
        peaks.append(int(printed.split()[-1]))
    assert peaks[1] < 1.3 * peaks[0]


@pytest.mark.parametrize(
    ("content", "size"),
    [
        ("rating,a,b,site\ngood,1,1,north\naverage,1,1,north\n", 2),
        ("who,a,b,site\nAnn,1,1,north\nMary Jo Smith,,,\n", 2),
        ("a,b,site\npending,,\n1,1,north\n", None),
        ("a,b,site\n1,1,north\n,,\n\n2,1,north\n,,\n\n", 4),
        ("a,b,site\n1,1,north\n2,1,north\n3,1,north\nTotal,2,\nFrom the clinic\n", 3),
    ],
)
def test_every_row_that_can_be_a_case_gets_a_call(predict, content, size):
    status, out, _ = predict(content)
    assert (None if status else len(table_of(out))) == size


def test_a_stray_quotation_mark_swallows_no_rows(predict):
    body = "1,1,north,x\n" * 70
    status, _, err = predict(f'a,b,site,note\n{body}1,1,north,"5 cm\n{body}', block=999)
    assert (status, "line 72" in err) == (1, True)


def test_a_rule_of_many_columns_names_only_a_few_absent_ones(predict, saved):
    X, y = rows(300)
    wide = pd.DataFrame({f"m{j}": X["a"] + j * X["b"].fillna(0) for j in range(20)})
    ro.CutoffROC([0.2], penalty=ro.Penalty(l2=0.1)).fit(wide, y).rules_[0].save(saved / "wide")
    assert predict(wide.head().rename(columns=str.upper).to_csv(index=False), rule="wide")[0] == 0
    assert "15 more of its columns are absent" in predict(with_column([1]), rule="wide")[2]


def test_columns_read_at_once_equal_columns_read_cell_by_cell(predict, monkeypatch):
    files = [ugly_file(seed) for seed in range(60, 100)]
    at_once = [predict(content, *options, block=9) for content, options in files]
    monkeypatch.setattr(Notation, "numbers", lambda *_: None)
    assert [predict(content, *options, block=9) for content, options in files] == at_once


def selected(file):
    return select(TableFile(file), Classes("y"), Selection())[0]


@pytest.fixture
def measured(tmp_path):
    """Numbers with all their digits, which take 19 bytes each as text."""
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(4000, 40))).add_prefix("m")
    table.iloc[::50, 3] = np.nan
    table.assign(y=[0, 1] * 2000).to_csv(tmp_path / "rows.csv", index=False, na_rep="NA")
    return tmp_path / "rows.csv", table


def test_a_fit_holds_numbers_and_not_their_text(measured, monkeypatch):
    file, table = measured
    tracemalloc.start()
    data = selected(file)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(data.table, table)
    assert peak < 50 * table.size


def test_a_file_of_too_many_cells_is_refused(measured, monkeypatch):
    monkeypatch.setattr("roc_opt.cli.sheets.MAX_CELLS", 10_000)
    with pytest.raises(TooLargeError, match="more than 10,000 cells"):
        selected(measured[0])
