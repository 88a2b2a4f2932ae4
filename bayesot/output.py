"""Safe output: whole files or none, never over an input, and labels that stay text."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from bayesot.errors import ModelError

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")

SEPARATOR = "; "
"""What stands between the paths in `Tableaux.source`."""


def as_path(path: str | os.PathLike[str]) -> Path:
    """Expand a leading ``~``. Path.expanduser would raise on a name like ``~$a.xlsx``."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def existing(names: Iterable[str]) -> list[Path]:
    """Return those of the paths that exist, and the files in any that is a folder."""
    # Path.exists raises on a name that is too long, as a list of many files is.
    found = [path for path in map(as_path, names) if os.path.exists(path)]  # noqa: PTH110
    return found + [file for path in found for file in path.glob("*") if file.is_file()]


def sources(source: str) -> list[Path]:
    """Return the files and folders behind a `Tableaux.source`."""
    return existing(name for name in {source, *source.split(SEPARATOR)} if Path(name).is_absolute())


def protect(inputs: Iterable[Path], output: str | os.PathLike[str]) -> None:
    """Refuse to write over one of the `inputs`, under whatever name or link."""
    if (path := as_path(output)).exists() and any(map(path.samefile, inputs)):
        raise ModelError(f"{path} is an input, and is never written to. Choose another name.")


@contextmanager
def atomic(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` once the block has succeeded."""
    target = as_path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".{uuid4().hex}{target.suffix}")
    try:
        yield temporary
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def figure_format(path: str | os.PathLike[str]) -> str:
    """Return the format that a figure's name asks for, without loading matplotlib."""
    if (kind := Path(path).suffix[1:].lower()) not in ("pdf", "svg", "png"):
        raise ModelError(f"{path}: The name of a figure must end in .pdf, .svg or .png.")
    return kind


def printable(text: str) -> str:
    """Spell out control characters other than newline, which a terminal would act on."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)
