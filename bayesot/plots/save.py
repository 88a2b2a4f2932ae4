"""Write a figure to a file."""

from os import PathLike

from matplotlib.figure import Figure

from bayesot.output import atomic
from bayesot.plots.style import styled


@styled
def save(figure: Figure, path: str | PathLike[str]) -> None:
    """Write `figure` ready for print, as the PDF, SVG or PNG that the file's name asks for."""
    with atomic(path) as temporary:
        figure.savefig(temporary)
