"""What every backend offers."""

from abc import ABC, abstractmethod
from dataclasses import replace

from .program import Kind, MarginProgram
from .result import Result, Settings, Status

COLD = Result(Status.FAILED)
"""The start of a solve that has nothing to start from."""

AGREEMENT = 1e-6


class Backend(ABC):
    name: str
    kinds: frozenset[Kind]
    """The classes of model that it can solve."""

    def is_installed(self) -> bool:
        return True

    def solve(self, program: MarginProgram, start: Result, settings: Settings) -> Result:
        """Solve the program, from ``start`` if the backend can use one."""
        result = self._solve(program, start, settings)
        return replace(result, solver=result.solver or self.name)

    @abstractmethod
    def _solve(self, program: MarginProgram, start: Result, settings: Settings) -> Result: ...


def recounted(result: Result, program: MarginProgram) -> Result:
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
