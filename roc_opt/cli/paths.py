"""Where the commands write, settled before any slow work."""

import os
from itertools import count
from pathlib import Path

from roc_opt.errors import InputError

ARCHIVES = (".gz", ".bz2", ".xz", ".zip")


def stem_of(file: Path) -> str:
    return Path(file.stem).stem if file.suffix.lower() in ARCHIVES else file.stem


def claim(path: Path, overwrite: bool) -> Path:
    """The path, once it is sure that it may be written."""
    if os.path.lexists(path) and not overwrite:
        raise InputError(f"{path} exists. Pass --overwrite, or another --output.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"The folder {path.parent} cannot be made ({error.strerror}); pass another --output."
        ) from None
    # A device or a pipe would be replaced by a file, not written to.
    is_special = path.exists() and not path.is_file()
    if is_special or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"{path} cannot be written; pass another --output.")
    return path


def unused_path(path: Path, overwrite: bool) -> Path:
    """The path itself, or if it is taken the first free one of name-2, name-3, ..."""
    numbered = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    return claim(next(each for each in numbered if overwrite or not os.path.lexists(each)), True)
