"""Rules as JSON. docs/rule-format.md defines the format.

Each object is a dataclass's fields under their own names, with a ``kind`` where the field's type
has several. So renaming a field is a change of format, and needs a new version and a migration.
"""

import hashlib
import json
import math
from collections.abc import Hashable, Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from itertools import repeat
from os import PathLike
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from roc_opt.arrays import Floats
from roc_opt.curves.geometry import Mixture
from roc_opt.data.cells import listed, plain, shown
from roc_opt.data.labels import Labels, SeveralLabels, read_labels, several_labels
from roc_opt.errors import InputError, RuleFileError
from roc_opt.files import written_whole
from roc_opt.rules import card, choice, curved_scores, randomised, two_ends, two_stage  # noqa: F401
from roc_opt.rules.rule import Rule
from roc_opt.rules.scores import Score

FORMAT, VERSION = "roc-opt rule", 2
ADDED: dict[int, dict[str, Any]] = {
    2: {"in_sample": False, "stated": None, "risks": None, "summaries": [], "cut_on": None}
}
"""The keys that each version added to a rule, with the values that older files stand for."""


def save_rule(rule: Rule, path: str | PathLike[str]) -> None:
    content = _write(rule)
    document = {"format": FORMAT, "version": VERSION, "checksum": _checksum(content)}
    document |= {"text": repr(rule).splitlines(), "rule": content}
    with written_whole(path) as file:
        json.dump(document, file, indent=1, allow_nan=False)


def load_rule(path: str | PathLike[str]) -> Rule:
    """The rule that ``Rule.save`` wrote. Loading runs no code from the file.

    Parameters
    ----------
    path : str or path
        A damaged file, or one from a newer version of roc-opt, raises a ``RuleFileError``.
    """
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise RuleFileError(f"{path} is damaged, or is no rule file: not JSON ({error}).") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise RuleFileError(f'{path} is no rule file: its "format" is not "{FORMAT}".')
    version = document.get("version")
    if type(version) is int and version > VERSION:
        raise RuleFileError(
            f"{path} has version {version} of the rule format, which is newer than this roc-opt "
            f"reads ({VERSION}). Upgrade roc-opt."
        )
    try:
        if type(version) is not int or version < 1:
            raise InputError(f"{shown(version)} is no version.")
        rule: Rule = _read(Rule, _upgraded(document.get("rule"), version), "rule")
        if document.get("checksum", checksum := _checksum(document["rule"])) != checksum:
            raise InputError(
                'it has changed since it was saved. If you edited it, delete "checksum".'
            )
    except (InputError, RecursionError) as error:
        raise RuleFileError(f"{path} is damaged: {error}") from None
    return rule


def _upgraded(rule: Any, version: int) -> Any:
    if not isinstance(rule, dict):
        return rule
    parts = {key: _upgraded(rule[key], version) for key in rule.keys() & {"first", "second"}}
    added = {k: v for since, keys in ADDED.items() if since > version for k, v in keys.items()}
    return rule | parts | added


def _checksum(content: Any) -> str:
    """The same however the JSON is laid out, and whether 1.0 is written as 1."""
    numbers_alike = json.loads(json.dumps(content), parse_int=lambda n: float(n) + 0.0)
    text = json.dumps(numbers_alike, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def _write(value: Any) -> Any:
    value = plain(value.tolist() if isinstance(value, np.ndarray) else value)
    if isinstance(value, SeveralLabels):
        return _write(value.members)
    if isinstance(value, Labels) and value.are_several:
        return {"classes": _write(value.classes)}
    if isinstance(value, Labels):
        negative, positive = value.mirrored().pos_label, value.pos_label
        return {"negative": _write(negative), "positive": _write(positive)}
    if isinstance(value, Mixture):
        return {name: _write(each) for name, each in value._asdict().items()}
    if isinstance(value, Score) and not hasattr(value, "kind"):
        raise _unsavable(f"its score is {value.describe()}")
    if is_dataclass(value):
        kind = {"kind": value.kind} if hasattr(value, "kind") else {}
        return kind | {name: _write(getattr(value, name)) for name in _saved(value)}
    if isinstance(value, list | tuple):
        return [_write(each) for each in value]
    if isinstance(value, float):
        return value + 0.0 if math.isfinite(value) else str(value)
    if isinstance(value, str | int | NoneType):
        return value
    if callable(value):
        raise _unsavable("its kernel is your own function")
    raise InputError(
        f"A saved rule's names and labels must be text or numbers, not {shown(value)}."
    )


def _unsavable(reason: str) -> InputError:
    return InputError(
        f"This rule cannot be saved: {reason}, and a rule file holds no code. Use one of roc-opt's "
        "own models, or pickle the estimator."
    )


def _read(hint: Any, value: Any, where: str) -> Any:
    """The value as the type that the hint names, or an error that says where it is not."""
    options = get_args(hint)
    if isinstance(hint, UnionType) or NoneType in options:
        return None if value is None and NoneType in options else _read(options[0], value, where)
    if isinstance(value, list):
        if hint == Floats:
            return _read_array(value, where)
        if hint is Hashable or get_origin(hint) is tuple:
            is_pair = len(options) == len(value) and ... not in options
            pairs = zip(
                options if is_pair else repeat([*options, Hashable][0]), value, strict=False
            )
            return tuple(_read(*pair, f"{where}[{k}]") for k, pair in enumerate(pairs))
    elif isinstance(value, dict):
        if hint is Labels and set(value) == {"negative", "positive"}:
            return _read_labels([value["negative"], value["positive"]], where)
        if hint is Labels and set(value) == {"classes"}:
            return _read_several(_read(tuple[Hashable, ...], value["classes"], where), where)
        if hint is Mixture or (is_dataclass(hint) and hint is not Labels):
            return _read_object(hint, dict(value), where)
    elif hint is float and (value in ("inf", "-inf") or type(value) in (int, float)):
        if not math.isnan(number := float(str(value))):
            return number
    elif type(value) is hint or hint is Hashable:
        return value
    raise InputError(f"{where} cannot be {shown(value)}.")


def _read_labels(pair: list[Any], where: str) -> Labels:
    sides = [each if isinstance(each, list) and each else [each] for each in pair]
    if not all(isinstance(label, str | int | float) for side in sides for label in side):
        raise InputError(f"{where} must be text, numbers or booleans, or lists of them.")
    labels = [*sides[0], *sides[1]]
    mixed = len({isinstance(label, str) for label in labels}) > 1
    return read_labels(np.array(labels, object if mixed else None), sides[1])[1]


def _read_several(classes: tuple[Any, ...], where: str) -> Labels:
    mixed = len({isinstance(label, str) for label in classes}) > 1
    labels = several_labels(np.array(classes, object if mixed else None))
    if labels is None or tuple(labels.classes) != classes:
        raise InputError(f"{where} must be three or more different labels, sorted.")
    return labels


def _read_array(values: list[Any], where: str) -> Floats:
    cells = np.array(values, object)
    return np.reshape([_read(float, cell, where) for cell in cells.flat], cells.shape)


def _read_object(base: Any, content: dict[str, Any], where: str) -> Any:
    if kinds := {cls.kind: cls for cls in _family(base) if "kind" in vars(cls)}:
        if not isinstance(kind := content.pop("kind", None), str) or kind not in kinds:
            raise InputError(f"{where} is of the unknown kind {shown(kind)}.")
        base = kinds[kind]
    hints = _fields(base)
    # A file may leave out nothing that its version wrote: a default could stand for a lost cut.
    if odd := sorted(content.keys() ^ hints.keys()):
        raise InputError(f"{where} lacks, or should not have, {listed(odd)}.")
    return base(**{name: _read(hints[name], content[name], f"{where}.{name}") for name in hints})


def _saved(cls: Any) -> list[str]:
    return [each.name for each in fields(cls) if each.compare]


def _family(cls: Any) -> Iterator[Any]:
    yield cls
    for child in cls.__subclasses__():
        yield from _family(child)


@cache
def _fields(cls: Any) -> dict[str, Any]:
    hints = get_type_hints(cls)
    return {name: hints[name] for name in _saved(cls)} if is_dataclass(cls) else hints
