"""How much do English dialects differ in t/d deletion, and what would a new one do?"""

import arviz as az
import pandas as pd

import bayesot as bo
from analyses.common import write
from bayesot import plots
from models.td_deletion import TOKENS_PER_CONTEXT, data, pooled, shared


def main() -> None:
    print(f"Assuming {TOKENS_PER_CONTEXT} tokens for each context in each dialect.")
    fit = pooled.fit(seed=1)
    contexts = data.take([0, 1, 2])
    deletion = {}
    for group in ("population", "new"):
        rates = pooled.rates(fit, contexts, group=group).to_dataframe()
        deleted = rates[rates["output"] == "delete"].set_index("input")
        deletion[group] = deleted[["mean", "lower", "upper"]]
    fits = {"pooled": (pooled, fit), "shared": (shared, shared.fit(seed=1))}
    weights = fit["posterior"]["dialect_weight"].mean(("chain", "draw"))
    write(
        "td_deletion",
        spreads=pd.DataFrame(az.summary(fit, var_names="dialect_spread", round_to="none")),
        dialect_weights=pd.DataFrame(weights.to_pandas()),
        deletion=pd.concat(deletion),
        comparison=bo.compare(fits, leave_out="token"),
        rates=plots.observed_predicted(pooled.rates(fit)),
    )


if __name__ == "__main__":
    main()
