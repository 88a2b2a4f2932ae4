"""A model extended by hand: is a complex onset worse than a complex coda, and by what factor?"""

import pymc as pm

from models import dutch


def build() -> pm.Model:
    """Return the inventory model with a learned scale for the complex margins, and their ratio."""
    place = dutch.inventory.data.constraints.index
    with dutch.inventory.to_pymc() as model:
        onset, coda = (model["weight"][place(name)] for name in ("*ComplexOnset", "*ComplexCoda"))
        # The two constraints are of one family, so we expect them to be alike, to a degree that
        # is itself uncertain. The potential multiplies the prior that the model already has.
        scale = pm.HalfNormal("family_scale", 1)
        pm.Potential("one_family", pm.logp(pm.Normal.dist(0, scale), onset - coda))
        pm.Deterministic("cost_ratio", pm.math.exp(onset - coda))
    return model
