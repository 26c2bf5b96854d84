"""The manual's code runs and its links lead somewhere. .ci/run also builds it as a site."""

import doctest
import importlib
import os
import pkgutil
import re
import shlex
import subprocess
import uuid
import zipfile
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import pytest

import roc_opt
import roc_opt_solvers
from roc_opt.cli import main

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.rglob("*.md")])
GUIDES = [DOCS / f"{name}.md" for name in ("tutorial", "deploying", "modelling", "teaching")]
FENCE = re.compile(r"^```(\S*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SHELLS = ("bash", "console", "sh", "shell")


def read(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    return FENCE.sub("", read(page))


def commands(block, program="roc-opt"):
    """The arguments of a program's lines. Lines that install, test or benchmark are left."""
    for line in block.replace("\\\n", " ").splitlines():
        if match := re.match(rf"(?:\$ )?{program} (.*)", line):
            yield shlex.split(match[1], comments=True)


def run_command(arguments):
    # Where the page makes no such file, --help still has the options' names checked.
    if arguments[0] not in ("demo", "solvers") and not any(
        Path(word).is_file() for word in arguments
    ):
        arguments = [*arguments, "--help"]
    assert main(arguments) == 0, f"roc-opt {shlex.join(arguments)} failed"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def has_code(page):
    return any(language in ("python", *SHELLS) for language, _ in FENCE.findall(read(page)))


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


def run_blocks(text, page, psql=lambda arguments: None):
    names = {"__name__": "__main__"}
    for fence in FENCE.finditer(text):
        language, block = fence.groups()
        if language == "python":
            # The padding makes a traceback point at the page's own line.
            padding = "\n" * text.count("\n", 0, fence.start(2))
            exec(compile(padding + block, str(page), "exec"), names)
        elif language in SHELLS:
            for arguments in commands(block):
                run_command(arguments)
            for arguments in commands(block, "psql"):
                psql(arguments)
    return names


@pytest.mark.usefixtures("empty_folder")
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if has_code(page) and page not in GUIDES],
    ids=lambda page: page.name,
)
def test_code_blocks_run(page):
    run_blocks(read(page), page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_and_images_exist(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    broken = []
    for link in re.findall(r'(?:\]\(|src=")([^)"\s]+)', text):
        if re.match(r"\w+:", link):
            continue
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        has_headings = anchor and target.suffix == ".md"
        if not target.exists() or (has_headings and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


@pytest.fixture
def follow(empty_folder, capsys):
    """Run a guide with no other file, and give its names and what it printed."""

    def run(name, **options):
        page = DOCS / f"{name}.md"
        names = run_blocks(read(page), page, **options)
        printed = capsys.readouterr().out
        assert "Usage:" not in printed, "a command found no file, and was not run"
        return names, " ".join(printed.split())

    return run


def test_the_statisticians_guide_is_true(follow):
    _, printed = follow("tutorial")
    assert "The logistic regression, on held-out rows" in printed
    written = re.findall(r"`((?:patients|new)-[\w./-]+)`", prose(DOCS / "tutorial.md"))
    assert written
    assert all(Path("roc-opt-output", name).exists() for name in written)
    found = re.search(r"expect a sensitivity of (\d+)% \(95% interval (\d+)% to (\d+)%", printed)
    assert list(map(int, found.groups())) == pytest.approx([61, 48, 72], abs=2)
    aucs = re.search(r"regression is ([\d.]+) against ([\d.]+),", printed)
    assert list(map(float, aucs.groups())) == pytest.approx([0.93, 0.54], abs=0.015)
    calls = pd.read_csv("calls.csv")
    assert (calls["prediction"] == "ill").groupby(calls["outcome"]).mean().to_dict() == {
        "ill": pytest.approx(0.65, abs=0.03),
        "well": pytest.approx(0.05, abs=0.01),
    }


def false_alerts():
    good = pd.read_csv("february.csv").query("not fraud")
    return [(roc_opt.load_rule(f"{n}.json").decide(good) == 1).sum() for n in ("fraud", "march")]


def test_the_analysts_guide_is_true(follow):
    _, printed = follow("deploying")
    for claim in ("tries has drifted", "The score has drifted", "clearly broken", "AUC 0.91"):
        assert claim in printed
    before, after = false_alerts()
    assert before == pytest.approx(1000, rel=0.1)
    assert after < 390


@pytest.mark.skipif("ROC_OPT_POSTGRES" not in os.environ, reason="needs a PostgreSQL server")
def test_the_analysts_guide_runs_in_postgres(follow):
    schema, counts = f"guide_{uuid.uuid4().hex}", []

    def psql(arguments):
        command = ["psql", "-XqtA", "-v", "ON_ERROR_STOP=1", "-d", os.environ["ROC_OPT_POSTGRES"]]
        environment = os.environ | {"PGOPTIONS": f"-c search_path={schema}"}
        counts.extend(subprocess.check_output([*command, *arguments], env=environment).split())

    psql(["-c", f"CREATE SCHEMA {schema}"])
    try:
        follow("deploying", psql=psql)
    finally:
        psql(["-c", f"DROP SCHEMA {schema} CASCADE"])
    assert list(map(int, counts)) == false_alerts()


def test_the_modellers_guide_is_true(follow):
    names, _ = follow("modelling")
    model, table = names["model"], names["table"]
    assert model.constraints_["price"].idxmax().startswith("fpr(smoker=yes)")
    assert -names["lp"].value == pytest.approx(model.value_, abs=0.05)
    assert names["leaning"].solve().value < names["line"].solve().value
    assert list(table["status"]) == 3 * ["optimal"] + 3 * ["local"]
    assert table.groupby("problem")["objective"].std().max() < 1e-5


def test_the_teachers_guide_is_true(follow):
    names, _ = follow("teaching")
    cutoff, constrained = (curve.tpr for curve in names["curves"].values())
    assert constrained[:3] == pytest.approx(cutoff[:3], abs=0.04)
    assert [cutoff[4], constrained[4]] == pytest.approx([0.82, 1], abs=0.01)
    assert plt.imread("lesson.png").std() > 0


def test_the_readme_says_what_each_fit_exports_to():
    from roc_opt.rates import fpr, tpr

    ro, goal = roc_opt, {"maximize": tpr(), "subject_to": fpr() <= 0.3}
    X, y = ro.population.paper_2d().sample(500, random_state=0)
    both = [
        ro.RateClassifier(**goal).fit(X, y).problem_,
        ro.RateProblem(X, y, loss="hinge", **goal),
        ro.CutoffROC([0.1], kernel="additive").fit(X, y).problems_[0],
        ro.WeightedROC([0.5]).fit(X, y).problems_[0],
    ]
    pyomo_only = [ro.RateProblem(X, y, **goal), ro.ConstrainedROC([0.7]).fit(X, y).problems_[0]]
    for problem in both:
        assert problem.to_cvxpy().is_dcp()
    for problem in pyomo_only:
        with pytest.raises(ro.InputError, match="to_pyomo"):
            problem.to_cvxpy()
    card = ro.PointScoreClassifier(0.1, 2).fit(X, y)
    guaranteed = ro.NeymanPearsonClassifier().fit(X, y).estimator_.problems_[0]
    for problem in [*both, *pyomo_only, card.problem_, guaranteed]:
        assert problem.to_pyomo().nobjectives() == 1
    assert card.solution_.status == "feasible"
    assert card.problem_.solve().objective <= card.solution_.objective + 1e-9


def test_the_gallery_shows_every_example():
    gallery = read(DOCS / "gallery.md")
    names = [script.stem for script in (ROOT / "examples").glob("*.py")]
    missing = [name for name in names if f"(figures/{name}.png)" not in gallery]
    assert not missing, "add it to docs/gallery.md and run: python docs/make_figures.py NAME"
    assert max(figure.stat().st_size for figure in (DOCS / "figures").iterdir()) < 100_000


@pytest.mark.usefixtures("empty_folder")
def test_docstring_examples_run():
    for package in (roc_opt, roc_opt_solvers):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            assert not doctest.testmod(importlib.import_module(module.name)).failed, module.name


RELEASED = {}
for path in sorted((ROOT / "tests" / "released").glob("*.zip")):
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.endswith(".md")]
        RELEASED |= {f"{path.stem}/{name}": archive.read(name).decode() for name in names}


@pytest.mark.usefixtures("empty_folder")
@pytest.mark.parametrize("page", RELEASED)
def test_the_released_manual_still_runs(page):
    run_blocks(RELEASED[page], page)
