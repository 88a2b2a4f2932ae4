"""Tagalog nasal substitution (Zuraw 2010)."""

import bayesot as bo

data = bo.load("tagalog")

# With no observations the posterior is the prior: a flat one predicts rates by counting rankings.
ot = bo.OT(data, prior=bo.priors.Flat())
