"""The progress bar in a notebook."""

import subprocess
import sys

import pytest

NOTEBOOK = """
import sys
sys.modules["ipywidgets"] = None
from ipykernel.zmqshell import ZMQInteractiveShell
from traitlets.config import Config
ZMQInteractiveShell.instance(config=Config(IPKernelApp={}))
from roc_opt.progress import progress
print(sum(progress([1, 2], "working", True)))
"""


def test_a_notebook_without_widgets_gets_a_bar_and_no_warning(tmp_path, monkeypatch):
    pytest.importorskip("ipykernel")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    run = subprocess.run([sys.executable, "-c", NOTEBOOK], capture_output=True)
    assert run.stdout.strip() == b"3"
    assert b"working" in run.stderr
    assert b"TqdmWarning" not in run.stderr
