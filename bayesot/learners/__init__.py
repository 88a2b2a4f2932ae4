"""Learners that see one token at a time, and the batch rankers of classic OT."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
