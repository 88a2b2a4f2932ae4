"""Pater's (2008) problem, on which the GLA does not converge."""

import bayesot as bo

data = bo.load("pater")

# Exactly one ranking fits, so any prior gives the same posterior.
ot = bo.OT(data)

# The symmetric rule promotes more than it demotes here. Magri's (2012) rule mends that.
gla = bo.GLA()
magri = bo.GLA(update="magri")
