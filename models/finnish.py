"""Finnish genitive plurals (Anttila 1997)."""

import bayesot as bo
from bayesot.datasets.finnish import STRATA

data = bo.load("finnish")

# Six stems cannot identify nine weights, so the prior fills in the other directions.
maxent = bo.MaxEnt(data, prior=bo.priors.HalfNormal(10))

# Anttila's own account: two strata, and every ranking within them equally likely.
anttila = bo.priors.Flat(a_priori=[STRATA])

# Nineteen tokens are harmonically bounded, so a ranking model has to allow for slips.
stochastic = bo.StochasticOT(data, slip="estimate")
