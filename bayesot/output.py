"""Safe output: whole files or none, and labels that stay text."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from bayesot.errors import ModelError

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


@contextmanager
def atomic(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` once the block has succeeded."""
    target = Path(path)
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
