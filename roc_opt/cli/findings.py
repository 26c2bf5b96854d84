"""What reading a file turns up: notes, and problems that are all reported at once."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from roc_opt.errors import InputError


@dataclass
class Findings:
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    options: list[str] = field(default_factory=list)
    """Arguments that mend problems, and change nothing else."""

    def note(self, text: str) -> None:
        """A file that is read twice says it once."""
        self.notes += [text] * (text not in self.notes)

    def problem(self, text: str, *options: str) -> None:
        self.problems.append(text)
        self.options += options

    @contextmanager
    def noting_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.problem(str(error))

    def stop_if_any(self) -> None:
        lines = list(dict.fromkeys(self.problems))
        if len(lines) > 1:
            each = [f"- {' '.join(line.splitlines())}" for line in lines]
            lines = [f"There are {len(lines)} problems.", *each]
        if self.options:
            lines.append(f"If that is right, add: {shlex.join(self.options)}")
        if lines:
            raise InputError("\n".join(lines))
