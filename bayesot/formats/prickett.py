"""Prickett's tables, in which a row holds an input, an overt form, or one of its parses."""

import numpy as np

from bayesot.formats import words
from bayesot.formats.grid import Grid
from bayesot.formats.grouping import fill_down
from bayesot.formats.layout import Layout, named


def flatten(grid: Grid, layout: Layout) -> Grid:
    """Give each parse its overt form and count, as in hgR's tables. Other tables are unchanged."""
    if layout.parse is None:
        return grid
    form, parse = grid.filled(layout.output), grid.filled(layout.parse)
    if not (parse & ~form).any():
        return grid
    stated = grid.filled(layout.input)
    filled = np.flatnonzero(stated | form | parse)
    # An input ends the reach of the form above it.
    given = form | stated
    bare = filled[(form & ~parse)[filled] & np.append(given[filled[1:]], True)]
    if bare.size:
        raise grid.error("This overt form has no parse. List its parses below it.", int(bare[0]))
    flat = grid.take(slice(None))
    for j in (layout.output, *named(grid, words.COUNT + words.SHORT_COUNT)[:1]):
        flat.put(j, fill_down(grid.columns[j], given | grid.filled(j)))
    heading = np.cumsum(stated)[parse]
    inputs = fill_down(grid.labels(layout.input), stated)[parse]
    flat = flat.take(parse)
    flat.columns[layout.input] = np.where(np.diff(heading, prepend=0) > 0, inputs, "")
    return flat
