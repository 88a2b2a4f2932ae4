"""How much rarer does a complex onset make a Dutch syllable than a complex coda does?"""

import arviz as az
import pandas as pd
import pymc as pm

from analyses.common import write
from models import dutch_extended


def main() -> None:
    fit = pm.sample(model=dutch_extended.build(), chains=4, random_seed=1, progressbar=False)
    write("dutch_extended", summary=pd.DataFrame(az.summary(fit, round_to="none")))


if __name__ == "__main__":
    main()
