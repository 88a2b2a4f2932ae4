"""What do the Dutch syllables determine, as MaxEnt, as a ranking, and for the GLA?"""

import arviz as az
import pandas as pd

import bayesot as bo
from analyses.common import write
from bayesot import plots
from models import dutch


def main() -> None:
    fit, post = dutch.maxent.fit(seed=1), dutch.ot.fit()
    run = bo.learn(dutch.gla, dutch.data, trials=20_000, runs=100, seed=1)
    weight, value = fit["posterior"]["weight"], run["value"].isel(trial=-1)
    estimates = {
        "MaxEnt mode": dutch.maxent.mode().weights,
        "MaxEnt mean": weight.mean(("chain", "draw")),
        "MaxEnt SD": weight.std(("chain", "draw")),
        "OT P(on top)": post.ranks.isel(rank=0),
        "GLA mean": value.mean("run"),
        "GLA SD": value.std("run"),
    }
    inventory = dutch.inventory.fit(seed=1)
    write(
        "dutch",
        estimates=pd.DataFrame({name: column.to_series() for name, column in estimates.items()}),
        inventory=pd.DataFrame(az.summary(inventory, round_to="none")),
        dominance_table=pd.DataFrame(post.dominance.to_pandas()),
        side_by_side=plots.estimates(fit, post, run),
        dominance=plots.dominance(post),
        learning=plots.learning_curves(run),
        inventory_rates=plots.observed_predicted(dutch.inventory.rates(inventory)),
    )


if __name__ == "__main__":
    main()
