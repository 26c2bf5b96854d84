"""What an installed copy holds, and what starting it loads."""

import subprocess
import sys
from configparser import ConfigParser
from fnmatch import fnmatch
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FOLDERS = {"roc_opt": "roc_opt", "solvers": "roc_opt_solvers"}
HEAVY = {"cvxpy", "pyomo", "matplotlib", "numba"}

SETUP = ConfigParser()
SETUP.read(ROOT / "setup.cfg", encoding="utf-8")
SOURCES = [
    path.relative_to(ROOT)
    for folder in FOLDERS
    for path in (ROOT / folder).rglob("*")
    if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
]


def loaded_by(code, folder):
    script = f"{code}\nimport sys\nprint(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=folder)
    assert run.returncode == 0, run.stderr
    return set(run.stdout.splitlines()[-1].split())


def test_every_package_is_listed():
    folders = {path.parent for path in SOURCES}
    packages = {".".join([FOLDERS[folder.parts[0]], *folder.parts[1:]]) for folder in folders}
    assert packages == set(SETUP["options"]["packages"].split())
    assert all(folder / "__init__.py" in SOURCES for folder in folders)


def test_every_other_file_is_package_data():
    patterns = SETUP["options.package_data"]["*"].replace(",", " ").split()
    others = [path for path in SOURCES if path.suffix != ".py"]
    assert others
    assert [path for path in others if not any(fnmatch(path.name, p) for p in patterns)] == []


@pytest.mark.parametrize(
    "code",
    [
        "import roc_opt",
        "from roc_opt.cli import main; main(['--help']); main(['curve', '--help'])",
    ],
)
def test_starting_loads_nothing_heavy(code, tmp_path):
    assert not loaded_by(code, tmp_path) & (HEAVY | {"numpy", "pandas", "scipy", "sklearn"})


def test_the_demo_needs_no_compiler_and_ignores_a_users_solvers_module(tmp_path):
    (tmp_path / "solvers.py").write_text("raise RuntimeError('the wrong solvers')")
    modules = loaded_by("from roc_opt.cli import main; assert main(['demo']) == 0", tmp_path)
    assert modules & HEAVY == {"matplotlib"}


def test_python_dash_m_passes_on_the_exit_status():
    run = subprocess.run([sys.executable, "-m", "roc_opt", "curve"], capture_output=True, text=True)
    assert (run.returncode, run.stderr[:14]) == (2, "Error: Missing")
