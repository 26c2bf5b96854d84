"""Writing a file whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from shutil import copymode
from typing import TextIO
from uuid import uuid4


@contextmanager
def written_whole(path: str | PathLike[str]) -> Iterator[TextIO]:
    """A text file that takes the place of ``path`` only once the block has ended well."""
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid4().hex}.tmp")
    try:
        with draft.open("x", encoding="utf-8", newline="") as file:
            if target.exists():
                copymode(target, draft)
            yield file
        draft.replace(target)
    except OSError as error:
        raise type(error)(error.errno, error.strerror or str(error), str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
