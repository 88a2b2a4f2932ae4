"""Figures that ArviZ lacks. Each function stands in a module of the same name."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any


def __dir__() -> list[str]:
    return [module.name for module in iter_modules(__path__) if module.name != "style"]


def __getattr__(name: str) -> Any:
    if name not in __dir__():
        raise AttributeError(f"bayesot.plots has no {name!r}. It has: {', '.join(__dir__())}.")
    globals()[name] = getattr(import_module(f"{__name__}.{name}"), name)
    return globals()[name]
