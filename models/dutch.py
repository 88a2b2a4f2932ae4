"""Dutch syllable types (Jäger 2007, after Boersma and Levelt 2000), in both readings."""

import bayesot as bo

data = bo.load("dutch")

# Every token is faithful, so the likelihood rises for ever with Faith and the prior sets the scale.
# A standard deviation of 10 allows weights that make a grammar all but categorical.
maxent = bo.MaxEnt(data, prior=bo.priors.HalfNormal(10))

# The flat prior shows what the data alone decide.
ot = bo.OT(data, prior=bo.priors.Flat())

# Praat's settings, with markedness far above faithfulness as a child is thought to begin.
gla = bo.GLA(plasticity=0.1, noise=2.0, initial={"Faith": 0})

# As one tableau the types identify the weights, and the same prior has no say.
inventory = bo.MaxEnt(bo.load("dutch-inventory"), prior=bo.priors.HalfNormal(10))
