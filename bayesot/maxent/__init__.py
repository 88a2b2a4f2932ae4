"""Maximum Entropy grammar: a softmax over weighted violations."""

from bayesot.maxent.model import MaxEnt

__all__ = ["MaxEnt"]
