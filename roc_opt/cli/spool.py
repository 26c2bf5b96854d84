"""Blocks of rows that wait in a temporary file, as a pipe can be read only once."""

import marshal
from collections.abc import Iterable, Sequence
from typing import IO, Any

from roc_opt.cli.records import Records

# A temporary file stays in memory up to this size.
HELD_BYTES = 2**22


class Spool(Sequence[Records]):
    def __init__(self, file: IO[bytes], blocks: Iterable[Records]) -> None:
        self._file, self._ends = file, [0]
        for block in blocks:
            # Version 2 is the last that spends no time on finding repeated objects.
            self._ends.append(self._ends[-1] + file.write(marshal.dumps(block, 2)))

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __getitem__(self, position: Any) -> Any:
        start, end = self._ends[position], self._ends[position + 1]
        self._file.seek(start)
        return marshal.loads(self._file.read(end - start))
