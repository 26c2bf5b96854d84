"""What the benchmarks share: the data folder, data sets, and timing."""

import argparse
import multiprocessing
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from roc_opt.errors import TooLargeError

T = TypeVar("T")


def data_folder(description: str | None) -> Path:
    """The folder of NAME.csv.gz files given on the command line."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="folder of NAME.csv.gz files with a label column")
    return parser.parse_args().data


def load(folder: Path, name: str, columns: list[str] | None = None) -> tuple[np.ndarray, ...]:
    """X with categories as indicators, and y; rows with missing cells are dropped."""
    table = pd.read_csv(folder / f"{name}.csv.gz")
    table = (table[[*columns, "label"]] if columns else table).dropna()
    y = table.pop("label").to_numpy()
    return np.ascontiguousarray(pd.get_dummies(table, drop_first=True), dtype=float), y


def halves(X: np.ndarray, y: np.ndarray, seed: int = 0) -> tuple[np.ndarray, ...]:
    """A stratified half split, standardised on its training half."""
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.5, stratify=y, random_state=seed)
    scaler = StandardScaler().fit(X)
    return scaler.transform(X), scaler.transform(X_test), y, y_test


def simulated(rows: int, columns: int, prevalence: float = 0.2) -> tuple[np.ndarray, np.ndarray]:
    """Gaussian classes with unequal variances, so that the linear model is wrong."""
    rng = np.random.default_rng(0)
    y = rng.random(rows) < prevalence
    X = rng.normal(size=(rows, columns))
    X[y] = X[y] * rng.uniform(0.5, 2, columns) + rng.normal(scale=2 / columns**0.5, size=columns)
    return X, y


def timed(work: Callable[[], T], repeats: int = 3) -> tuple[float, T]:
    """The least seconds over the repeats, on one thread, and the last result."""
    seconds = []
    with threadpool_limits(1):
        for _ in range(repeats):
            start = time.perf_counter()
            result = work()
            seconds.append(time.perf_counter() - start)
    return min(seconds), result


def shape_of(text: str) -> list[int]:
    """Rows and columns, from text such as 200x1000."""
    return [int(each) for each in text.split("x")]


def in_own_process(work: Callable[..., str], arguments: tuple, give_up: float) -> str:
    """What ``work(*arguments, started)`` returns, unless it runs too long after ``started()``."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.Process(target=_send_result, args=(work, arguments, sender))
    child.start()
    sender.close()
    try:
        receiver.recv()
        began = time.perf_counter()
        found = receiver.recv() if receiver.poll(give_up) else f"over {give_up:.0f} s"
        return found or f"refused in {time.perf_counter() - began:.1f} s"
    except EOFError:
        return "failed"
    finally:
        child.kill()


def _send_result(work: Callable[..., str], arguments: tuple, sender) -> None:
    try:
        with threadpool_limits(1):
            sender.send(work(*arguments, lambda: sender.send(None)))
    except TooLargeError:
        sender.send(None)


def report(rows: list[dict[str, object]]) -> None:
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.4g}".format), end="\n\n")
