"""Blocks of rows that wait in a temporary file, as a pipe can be read only once."""

import pickle
from collections.abc import Iterable, Sequence
from typing import IO, Any

from roc_opt.cli.block import Block

# A temporary file stays in memory up to this size.
HELD_BYTES = 2**22


class Spool(Sequence[Block]):
    def __init__(self, file: IO[bytes], blocks: Iterable[Block]) -> None:
        self._file, self._ends = file, [0]
        for block in blocks:
            self._ends.append(self._ends[-1] + file.write(pickle.dumps(block)))

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __getitem__(self, position: Any) -> Any:
        start, end = self._ends[position], self._ends[position + 1]
        self._file.seek(start)
        return pickle.loads(self._file.read(end - start))
