"""What every backend offers."""

from abc import ABC, abstractmethod
from dataclasses import replace

from .kinds import Kind
from .program import Program
from .result import Result, Settings, Status

COLD = Result(Status.FAILED)
"""The start of a solve that has nothing to start from."""

AGREEMENT = 1e-6


class Backend(ABC):
    """A solver. Subclass it, and pass an instance wherever a solver's name is taken.

    Write ``_solve(program, start, settings)``, which returns a ``Result``.

    Attributes
    ----------
    name : str
    kinds : frozenset of Kind
        The classes of model that it can solve.
    """

    name: str
    kinds: frozenset[Kind]
    library: str | None = None
    """The modelling library through which it solves, if any."""

    def accepts(self, program: Program) -> bool:
        """Whether it can state the program's loss, and the rows that a user has added."""
        knows_loss = self.library is None or program.loss.in_a_step.has_model(self.library)
        return knows_loss and program.library in (None, self.library)

    def is_installed(self) -> bool:
        return True

    def seconds_to_start(self, rows: int, columns: int) -> float:
        """About how long it works on a model of this size before it can look at the clock."""
        return 0.0

    def solve(self, program: Program, start: Result, settings: Settings) -> Result:
        """Solve the program, from ``start`` if the backend can use one."""
        if self.seconds_to_start(*program.X.shape) > settings.seconds_left:
            return Result(Status.TIME_LIMIT, solver=self.name)
        result = self._solve(program, start, settings)
        return replace(result, solver=result.solver or self.name)

    @abstractmethod
    def _solve(self, program: Program, start: Result, settings: Settings) -> Result: ...


def recounted(result: Result, program: Program) -> Result:
    """The result with its objective taken from its point, and its claim dropped if they differ."""
    if result.point is None:
        return result
    point = result.point.copy()
    point[:-1] = point[:-1].clip(program.region.lower, program.region.upper)
    objective = program.objective(point)
    error = max(abs(objective - result.objective) / (1 + objective), program.violation(point))
    if result.status == Status.OPTIMAL and not error <= AGREEMENT:
        return Result(Status.INACCURATE, point, objective)
    bound = None if result.bound is None else min(result.bound, objective)
    return replace(result, point=point, objective=objective, bound=bound)
