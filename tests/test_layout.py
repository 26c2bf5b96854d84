"""Each folder imports only from those before it, as docs/architecture.md says."""

import ast
import inspect
import re
import typing
from pathlib import Path

import pytest

import roc_opt as ro

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
ORDER = re.findall(r"^\| `roc_opt/(\w+)/` \|", PAGE, re.MULTILINE)
# Only inside a function: a plot() method draws.
LATE = {"plots"}


def imports(node, late=False):
    if isinstance(node, ast.ImportFrom):
        yield from ((f"{node.module}.{each.name}", late) for each in node.names)
    elif isinstance(node, ast.Import):
        yield from ((each.name, late) for each in node.names)
    for child in ast.iter_child_nodes(node):
        yield from imports(child, late or isinstance(node, ast.FunctionDef))


def imports_under(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for name, late in imports(ast.parse(path.read_text(encoding="utf-8"))):
            yield path.name, name.split("."), late


def test_the_page_lists_every_folder():
    assert set(ORDER) == {path.parent.name for path in (ROOT / "roc_opt").glob("*/__init__.py")}


@pytest.mark.parametrize("folder", ORDER)
def test_imports_point_one_way(folder):
    later = ORDER[ORDER.index(folder) + 1 :]
    wrong = [
        (file, ".".join(name))
        for file, name, late in imports_under(f"roc_opt/{folder}")
        if name[0] == "roc_opt" and name[1] in later and not (late and name[1] in LATE)
    ]
    assert not wrong


def test_the_backends_know_nothing_of_roc_opt():
    assert not [file for file, name, _ in imports_under("solvers") if name[0] == "roc_opt"]


def test_only_the_adapter_knows_how_scikit_learn_orders_and_nests():
    pattern = re.compile(r"(?<!`)classes_\[1\]|best_estimator_|isinstance\(\w+, Pipeline")
    sources = (ROOT / "roc_opt").rglob("*.py")
    knowing = {p.name for p in sources if pattern.search(p.read_text("utf-8"))}
    assert knowing == {"adapter.py", "inspection.py"}


def public_calls():
    for name in ro.__all__:
        value = getattr(ro, name)
        members = inspect.getmembers(value, inspect.isfunction) if inspect.isclass(value) else []
        for key, call in [(name, value)] if inspect.isfunction(value) else members:
            is_public = key == "__init__" or (call.__doc__ and not key.startswith("_"))
            if is_public and call.__module__.startswith("roc_opt"):
                yield f"{name}.{key}", call


def test_public_parameters_have_real_types():
    vague = [
        (name, parameter)
        for name, call in public_calls()
        for parameter, hint in call.__annotations__.items()
        if hint in (typing.Any, "Any") and parameter != "style"
    ]
    assert not vague


def test_every_type_that_a_public_call_returns_is_exported():
    ours = {
        name
        for path in [*(ROOT / "roc_opt").rglob("*.py"), *(ROOT / "solvers").rglob("*.py")]
        for name in re.findall(r"^class (\w+)", path.read_text("utf-8"), re.MULTILINE)
    }
    returned = {
        word
        for _, call in public_calls()
        for word in re.findall(r"\w+", str(call.__annotations__.get("return")))
    }
    assert returned & ours <= set(ro.__all__)
