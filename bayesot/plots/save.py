"""Write a figure to a file."""

import re
from io import BytesIO
from os import PathLike
from typing import Any

from matplotlib.figure import Figure

from bayesot.output import atomic, figure_format
from bayesot.plots.style import styled

# Without its date, the same figure is the same file.
_METADATA: dict[str, Any] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}
_NOT_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")


@styled
def save(figure: Figure, path: str | PathLike[str]) -> None:
    """Write `figure` ready for print, as the PDF, SVG or PNG that the file's name asks for."""
    kind, buffer = figure_format(path), BytesIO()
    figure.savefig(buffer, format=kind, metadata=_METADATA[kind])
    content = buffer.getvalue()
    with atomic(path) as temporary:
        # Matplotlib copies each label into a comment, where a control character voids the SVG.
        temporary.write_bytes(_NOT_XML.sub(b"", content) if kind == "svg" else content)
