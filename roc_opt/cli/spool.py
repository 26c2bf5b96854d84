"""A file's text waits in a temporary file: it may not fit in memory, and a pipe is read once."""

import pickle
import weakref
from collections.abc import Iterable, Sequence
from tempfile import SpooledTemporaryFile
from typing import Any, TypeVar

# A temporary file stays in memory up to this size.
HELD_BYTES = 2**22
_T = TypeVar("_T")


class Spool(Sequence[_T]):
    def __init__(self, items: Iterable[_T]) -> None:
        self._file, self._ends = SpooledTemporaryFile(HELD_BYTES), [0]  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        for item in items:
            self._ends.append(self._ends[-1] + self._file.write(pickle.dumps(item)))

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __getitem__(self, position: Any) -> Any:
        start, end = self._ends[position], self._ends[position + 1]
        self._file.seek(start)
        return pickle.loads(self._file.read(end - start))
