"""The manual's code runs and its links lead somewhere. .ci/run also builds it as a site."""

import doctest
import importlib
import pkgutil
import re
import shlex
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
TUTORIAL = DOCS / "tutorial.md"
FENCE = re.compile(r"^```(\S*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SHELLS = ("bash", "console", "sh", "shell")


def read(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    return FENCE.sub("", read(page))


def commands(block):
    """The arguments of each ``roc-opt`` line. Lines that install, test or benchmark are left."""
    for line in block.replace("\\\n", " ").splitlines():
        if match := re.match(r"(?:\$ )?roc-opt (.*)", line):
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


def run_blocks(text, page):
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
    return names


@pytest.mark.usefixtures("empty_folder")
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if has_code(page) and page != TUTORIAL],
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


@pytest.mark.usefixtures("empty_folder")
def test_the_tutorial_is_true(capsys):
    """It runs with no other file, and what it says of its results holds."""
    names = run_blocks(read(TUTORIAL), TUTORIAL)
    assert "Usage:" not in capsys.readouterr().out, "a command found no file, and was not run"
    quoted = dict(FENCE.findall(read(TUTORIAL)))["text"]
    assert read(Path("patients.csv")).startswith(quoted)

    assert "Use the logistic regression" in read(Path("roc-opt-output", "patients-study.html"))
    new, share_called = names["new"], names["share_called"]
    called = pd.read_csv("calls.csv")["prediction"] == "ill"
    assert called.groupby(new["outcome"]).mean().to_dict() == {
        "ill": pytest.approx(0.65, abs=0.06),
        "well": pytest.approx(0.05, abs=0.015),
    }

    plain = share_called(names["plain"].decide(new) == 1)
    fair = share_called(pd.read_csv("fair-calls.csv")["decision"] == 1)
    assert plain.loc["well", "yes"] == pytest.approx(0.1, abs=0.025)
    assert fair.loc["well", "yes"] == pytest.approx(0.05, abs=0.02)
    assert (fair.loc["ill"] < plain.loc["ill"]).all()
    assert names["calls"].mean() == pytest.approx(0.19, abs=0.02)
    assert list(pd.read_csv("own-calls.csv")["prediction"] == "ill") == list(names["calls"])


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
