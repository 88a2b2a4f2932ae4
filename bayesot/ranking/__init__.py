"""Optimality Theory: ERCs, r-volume, the posterior over rankings, and factorial typology."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
