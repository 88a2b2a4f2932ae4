"""English t/d deletion in seven dialects (Coetzee and Pater 2011)."""

import bayesot as bo

# The source gives percentages only. Every interval depends on this assumed sample size.
TOKENS_PER_CONTEXT = 100

data = bo.load("td-deletion").rescale(per_input=TOKENS_PER_CONTEXT)

# Rates between 12% and 100% need weights of a few units. Only *CT minus Max is identified, so Max
# is fixed. The contextual constraints keep their sign: that is the theory's claim.
pooled = bo.MaxEnt(
    data,
    prior=bo.priors.HalfNormal(3),
    priors={"Max": bo.priors.Fixed(0), "*CT": bo.priors.Normal(0, 3, signed=True)},
    by="dialect",
)

# One grammar for all dialects, for comparison.
shared = bo.MaxEnt(data, prior=pooled.prior, priors=pooled.priors)
