"""``roc-opt solvers``: the backends, what each can solve, and how to get the missing ones."""

from textwrap import fill

from typer import echo

from roc_opt_solvers.backend import Backend
from roc_opt_solvers.choice import install_command, known_backends
from roc_opt_solvers.kinds import Kind

USES = {
    "LP, QP": "the hinge and squared hinge, and each step of the psi loss",
    "QCP": "the squared hinge under a false-positive budget",
    "exponential cone": "the logistic and exponential losses",
    "NLP": "the sigmoid loss",
    "MILP, MIQP": "proven optima for the 0/1 and psi losses",
}


def list_solvers() -> None:
    backends = known_backends()
    installed = [backend for backend in backends if backend.is_installed()]
    missing = [backend for backend in backends if backend not in installed]
    commands = {backend.name: install_command(backend.name) for backend in missing}
    echo('Installed; "auto" chooses among these:')
    for backend in installed:
        echo(f"  {backend.name:<18}{_kinds(backend)}")
    echo("\nNot installed:")
    for backend in missing:
        if command := commands[backend.name]:
            echo(f"  {backend.name:<18}{_kinds(backend):<49}{command}")
    if others := [name for name, command in commands.items() if not command]:
        text = f"See CVXPY's installation guide for {', '.join(others)}."
        echo(fill(text, 98, initial_indent="  ", subsequent_indent="  "))
    echo("\nThe classes of model:")
    for kinds, use in USES.items():
        echo(f"  {kinds:<18}{use}")


def _kinds(backend: Backend) -> str:
    return ", ".join(kind for kind in Kind if kind in backend.kinds)
