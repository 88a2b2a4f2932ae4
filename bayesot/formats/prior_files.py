"""The prior files of maxent.ot and the MaxEnt Grammar Tool."""

import math
from typing import Literal

import numpy as np

from bayesot.errors import locate
from bayesot.formats import cells, delimited, words
from bayesot.formats.grid import Grid
from bayesot.formats.numbers import Numbers
from bayesot.formats.origin import Origin
from bayesot.formats.reading import Source, load_bytes
from bayesot.formats.text import decode
from bayesot.output import as_path
from bayesot.priors.weights import Normal

# The MaxEnt Grammar Tool's weights are the mode under a variance of half what it calls sigma^2.
_SD = {"sd": float, "variance": math.sqrt, "mgt": lambda value: math.sqrt(value / 2)}
_MEANS = ("mu", "mus", "μ", "mean")
_SCALES = dict.fromkeys(("sigma", "sigmas", "σ", "sd"), "sd")
_SCALES |= dict.fromkeys(("variance", "var"), "variance")
_SQUARED = ("sigma2", "sigma^2", "sigma²", "σ2", "σ²", "σ^2", "sigmasquared")


def read_priors(
    path: Source,
    *,
    scale: Literal["sd", "variance", "mgt"] | None = None,
    encoding: str | None = None,
) -> dict[str, Normal]:
    """Read a table of constraint, mu and scale as normal priors, truncated at zero.

    Parameters
    ----------
    path : path
    scale : {"sd", "variance", "mgt"}, optional
        What the scale is: maxent.ot's sigma, a variance, or the MaxEnt Grammar Tool's
        "sigma^2", which is twice the variance. Needed unless a header says ``sigma`` or
        ``variance``, since both tools write the same three bare columns.
    encoding : str, optional
        As in `bayesot.read`.

    Returns
    -------
    dict of str to Normal
        For ``MaxEnt(data, priors=...)``.
    """
    origin = Origin(str(path))
    text = decode(load_bytes(as_path(path), origin), origin, encoding)
    grid, (name, mean, spread) = _body(delimited.split(text, origin))
    convention = scale or _SCALES.get(words.key(grid.names[spread]))
    if convention is None:
        raise origin.error(
            "The file does not say what its scale is. Give scale='sd' for maxent.ot's sigma, "
            "scale='mgt' for the MaxEnt Grammar Tool's sigma^2, or scale='variance' "
            "(on the command line, --prior-scale)."
        )
    locate([convention], list(_SD), "scale")
    numbers = Numbers(grid, [mean, spread])
    means, spreads = numbers.read(mean, "mean"), numbers.read(spread, "scale")
    priors = {}
    for i, label in enumerate(map(cells.unescape, grid.labels(name))):
        if not label or label in priors:
            fault = f"{label!r} is listed twice" if label else "The constraint has no name"
            raise grid.error(f"{fault}. List each constraint once, by name.", i)
        if not (grid.labels(mean)[i] and math.isfinite(means[i]) and 0 < spreads[i] < math.inf):
            raise grid.error(f"Give {label!r} a finite mean, and a finite scale above zero.", i)
        priors[label] = Normal(float(means[i]), _SD[convention](spreads[i]))
    return priors


def _body(grid: Grid) -> tuple[Grid, list[int]]:
    """Return the rows of priors, and the columns of the name, the mean and the scale."""
    rows = [grid.row(i) for i in range(len(grid))]
    start, names = 0, [""] * len(grid.columns)
    for i, row in enumerate(rows):
        if sum(map(bool, row)) > 1:
            headed = not any(map(cells.is_number, row))
            start, names = (i + 1, row) if headed else (i, names)
            if not headed:
                break
    body = grid.take(np.array([i for i in range(start, len(rows)) if any(rows[i])], np.int64))
    body.names = names
    used = [j for j in range(len(names)) if not body.is_blank(j)]
    keys = [words.key(name) for name in names]
    means = [j for j in used if keys[j] in _MEANS]
    spreads = [j for j in used if keys[j] in _SCALES or keys[j] in _SQUARED]
    if len(means) == len(spreads) == 1:
        labels = [j for j in used if j not in means + spreads]
        used = [*([j for j in labels if names[j]] or labels)[:1], *means, *spreads]
    if len(used) != 3:
        raise grid.error("A prior file has three columns: constraint, mu and sigma.")
    return body, used
