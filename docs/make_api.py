"""Write docs/api.md from the docstrings of the public names: python docs/make_api.py"""

import inspect
import re
from collections.abc import Iterator
from enum import Enum
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import roc_opt

PAGE = Path(__file__).with_name("api.md")
PREFACE = """# API reference

`import roc_opt as ro` gives every name here. This page is generated from the docstrings by
`python docs/make_api.py`."""
TOPICS = {
    "roc_opt.studies": "A whole study",
    "roc_opt.estimators": "Estimators and classifiers",
    "roc_opt.classifiers": "Estimators and classifiers",
    "roc_opt.rules": "Rules",
    "roc_opt.guarantees": "Rules",
    "roc_opt.validation": "Validation",
    "roc_opt.problems": "Problems and solvers",
    "roc_opt.rates": "Problems and solvers",
    "roc_opt.models": "Problems and solvers",
    "roc_opt_solvers": "Problems and solvers",
    "roc_opt.curves": "Curves",
    "roc_opt.inference": "Curves",
    "roc_opt.plots": "Curves",
    "roc_opt.population": "Populations",
    "roc_opt.data": "Data and errors",
    "roc_opt.features": "Data and errors",
    "roc_opt.errors": "Data and errors",
}


def render() -> str:
    public = {
        prefix + name: getattr(module, name)
        for prefix, module in (
            ("", roc_opt),
            ("population.", roc_opt.population),
            ("rates.", roc_opt.rates),
        )
        for name in sorted(module.__all__)
        if callable(getattr(module, name))
    }
    topics = list(TOPICS.values())
    names = sorted(public, key=lambda name: not name.endswith("ROC"))  # The three methods lead.
    names.sort(key=lambda name: topics.index(topic(public[name])))
    # A method is described once: under its own class if that is public, else under its first heir.
    homes = {value: name for name, value in public.items()}
    contents, body = ["| topic | names |", "|---|---|"], []
    for title, group in groupby(names, lambda name: topic(public[name])):
        listed = list(group)
        contents.append(f"| {title} | {', '.join(map(link, listed))} |")
        body.append(f"## {title}")
        for name in listed:
            body.extend(entry(name, public[name], homes))
    return "\n\n".join([PREFACE, "\n".join(contents), *filter(None, body)]) + "\n"


def topic(value: Any) -> str:
    module = "roc_opt.errors" if derives(value, Exception) else value.__module__
    return TOPICS[next(prefix for prefix in TOPICS if module.startswith(prefix))]


def derives(value: Any, base: type) -> bool:
    return isinstance(value, type) and issubclass(value, base)


def link(name: str) -> str:
    return f"[`{name}`](#{name.lower().replace('.', '')})"


def entry(name: str, value: Any, homes: dict[Any, str]) -> Iterator[str]:
    yield f"### {name}"
    if derives(value, Enum):
        yield f"{describe(value)} One of " + ", ".join(f'`"{each}"`' for each in value) + "."
    elif derives(value, Exception):
        bases = " and ".join(f"`{base.__name__}`" for base in value.__bases__)
        yield f"{describe(value)} It derives from {bases}."
    else:
        yield f"`ro.{name}{signature(value)}`"
        yield describe(value)
        if isinstance(value, type):
            yield from members(name, value, homes)


def members(name: str, cls: type, homes: dict[Any, str]) -> Iterator[str]:
    seen, inherited = set(), []
    for base in [base for base in cls.__mro__ if base.__module__.startswith("roc_opt")]:
        own = [
            key
            for key in vars(base)
            if not key.startswith("_") and key not in seen and is_described(getattr(cls, key, None))
        ]
        seen.update(own)
        if homes.setdefault(base, name) == name:
            for key in own:
                member = getattr(cls, key)
                yield f"#### `{cls.__name__}.{key}{signature(member) if callable(member) else ''}`"
                yield describe(member)
        elif own:
            listed = ", ".join(f"`{key}`" for key in own)
            inherited.append(f"As in {link(homes[base])}: {listed}.")
    yield from inherited


def is_described(member: Any) -> bool:
    # scikit-learn plants methods such as set_fit_request in our classes.
    is_ours = inspect.isroutine(member) and member.__module__.startswith("roc_opt")
    return (is_ours or isinstance(member, property | cached_property)) and bool(
        inspect.getdoc(member)
    )


def signature(function: Any) -> str:
    """The parameters and their defaults; the docstrings give the types."""
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return str(inspect.Signature(bare))


def describe(value: Any) -> str:
    """A NumPy-style docstring as Markdown."""
    text = (inspect.getdoc(value) or "").replace("``", "`")
    summary, *sections = re.split(r"^(\w[\w ]*)\n-{3,}\n", text, flags=re.MULTILINE)
    parts = [summary.strip()]
    for title, content in zip(sections[::2], sections[1::2], strict=True):
        if title in ("Parameters", "Attributes", "Returns"):
            content = "\n".join(map(bullet, re.split(r"\n+(?=\S)", content.strip())))
        elif title == "Examples":
            content = f"```pycon\n{content.strip()}\n```"
        parts += [f"**{title}**", content.strip()]
    return "\n\n".join(parts)


def bullet(item: str) -> str:
    head, _, meaning = item.partition("\n")
    name, _, kind = head.partition(" : ")
    kind = f" ({kind})" if kind else ""
    meaning = f": {' '.join(meaning.split())}" if meaning else ""
    return f"- `{name}`{kind}{meaning}"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
