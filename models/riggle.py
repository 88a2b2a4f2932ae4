"""Riggle's (2008) example of r-volume."""

import bayesot as bo

data = bo.load("riggle")

# Under the flat prior, a set of rankings is as probable as its r-volume is large.
ot = bo.OT(data, prior=bo.priors.Flat())
