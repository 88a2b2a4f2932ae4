"""What the data do and do not determine, in plain words."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesot.comparison.entries import enter
from bayesot.comparison.positions import FIRM
from bayesot.comparison.predictive import INTERVAL
from bayesot.prose import listing, plural
from bayesot.ranking import Posterior
from bayesot.report import words
from bayesot.report.analysis import FEW_TOKENS, Analysis
from bayesot.report.words import names

DETERMINED = "What the data determine"
OPEN = "What the data do not determine"
FIT = "How well the grammars fit"

_LONGEST = 240


class Point(NamedTuple):
    """One finding, and the `section` of the page that holds its evidence."""

    heading: str
    claim: str
    detail: str
    section: str


def findings(result: Analysis) -> dict[str, list[Point]]:
    """Return the findings under their headings."""
    sources = _unobserved, _ranking, _learner, _identification, _weights, _groups, _fit
    points = [point for source in sources for point in source(result)]
    grouped = {h: [p for p in points if p.heading == h] for h in (DETERMINED, OPEN, FIT)}
    return {heading: found for heading, found in grouped.items() if found}


def _unobserved(result: Analysis) -> Iterator[Point]:
    if result.data.counts.any():
        return
    detail = "Every count is 0 or blank. Add counts, or mark the winners with 1, to fit a grammar."
    yield Point(
        OPEN, "Nothing is observed, so no weight or ranking is estimated.", detail, "checks"
    )
    if (found := result.typology) is None:
        yield Point(OPEN, "The typology is left out.", result.left_out["The typology"], "omitted")
    else:
        losers = sum(not volume for volume in found.candidate_volumes)
        detail = "Every ranking gives the same outputs."
        if len(found) > 1:
            detail = (
                f"The largest takes {words.large(found.volumes[0])} of the "
                f"{words.large(sum(found.volumes))} rankings."
            )
        if losers:
            detail += f" Of {result.data.n_candidates:,} candidates, {losers:,} can never win."
        claim = f"The constraints generate {plural(len(found), 'language')}."
        yield Point(DETERMINED, claim, detail, "typology")


def _ranking(result: Analysis) -> Iterator[Point]:
    post = result.ranking
    if len(result.conflict):
        inputs = listing(result.conflict["input"], 3)
        detail = f"No ranking gives all the outputs observed for {inputs}."
        if post is not None:
            detail += (
                f" Optimality Theory has to treat {post.slip.mean:.1%} of the tokens as slips: "
                "random choices that ignore the ranking."
            )
        yield Point(FIT, "No single ranking fits the data.", detail, "rankings")
    elif post is not None:
        yield from _strict(post)


def _strict(post: Posterior) -> Iterator[Point]:
    constraints, certain = np.array(post.constraints, object), post.certain.values
    k = len(constraints)
    if not post.conditions:
        detail = "Every ranking fits them."
        yield Point(OPEN, "The data say nothing about the ranking.", detail, "rankings")
        return
    if post.volume == 1:
        heights = {name: -place for place, name in enumerate(post.most_probable)}
        detail = f"It is {words.ranking(heights, 30)}."
        yield Point(DETERMINED, f"Just {words.volume(post)} fits the data.", detail, "rankings")
        return
    for place, verb, axis in (("on top", "outranks", 1), ("at the bottom", "is below", 0)):
        for name in constraints[certain.sum(axis=axis) == k - 1]:
            detail = f"It {verb} every other constraint in every ranking that fits."
            yield Point(DETERMINED, f"{name} is {place}: that is certain.", detail, "rankings")
    conditions, pairs = post.conditions, k * (k - 1) // 2
    demands = "; ".join(conditions)
    if len(demands) > _LONGEST:
        demands = plural(len(conditions), "ranking condition")
    detail = (
        f"They have to meet {demands}. That settles {certain.sum():,} of the "
        f"{plural(pairs, 'pair')} of constraints."
    )
    yield Point(DETERMINED, f"{words.volume(post)} fit the data.", detail, "rankings")


def _learner(result: Analysis) -> Iterator[Point]:
    if result.run is None:
        return
    order, runs = result.learned["mean"].to_dict(), result.run.sizes["run"]
    ends = f"On average over {plural(runs, 'run')}, the GLA ends at {words.ranking(order)}."
    post = result.ranking
    if drifting := int(result.run["drifting"].sum()):
        detail = f"In {drifting} of {plural(runs, 'run')} they depend on when learning stops."
        yield Point(OPEN, "The GLA's values drift, and so estimate nothing.", detail, "learner")
        return
    if post is None or len(result.conflict):
        # Rates of variation bear on the GLA's values, and a posterior with slips ignores them.
        claim = "The GLA's values are point estimates, with no measure of their support."
        detail = f"{ends} Where the runs agree, that shows only that the learner is repeatable."
        yield Point(OPEN, claim, detail, "learner")
        return
    p = post.dominance.values
    undecided = (p > 1 - FIRM) & (p < FIRM)
    if not undecided.any() or len(set(order.values())) == 1:
        return
    involved = set(np.array(post.constraints, object)[undecided.any(axis=1)])
    pairs = int(undecided.sum()) // 2
    what = f"of {pairs:,} of the {math.comb(len(order), 2):,} pairs of constraints"
    if pairs == math.comb(len(involved), 2):
        what = f"among {names(name for name in order if name in involved)}"
    agreed = ((enter(result.run).above() >= FIRM) & undecided).sum()
    detail = (
        f"{ends} But the data leave {plural(pairs, 'pair')} open, with a "
        f"probability between {1 - FIRM:.2f} and {FIRM} either way."
    )
    if agreed:
        detail += f" The runs agree on {agreed:,} of these all the same."
    claim = f"The order {what} comes from the learner's path, not from the data."
    yield Point(OPEN, claim, detail, "estimates")


def _identification(result: Analysis) -> Iterator[Point]:
    checks = result.checks
    for finding in checks.of("unbounded"):
        claim = "The MaxEnt weights have no finite maximum likelihood."
        if len(finding.constraints) < len(checks.constraints):
            claim = "Some MaxEnt weights have no finite maximum likelihood."
        yield Point(OPEN, claim, finding.sentence, "checks")
    if idle := [name for finding in checks.of("idle") for name in finding.constraints]:
        verb = "decides" if len(idle) == 1 else "decide"
        detail = "Only the prior gives such a constraint a weight or a rank."
        yield Point(OPEN, f"{names(idle)} never {verb} anything.", detail, "checks")
    if tangled := [name for finding in checks.of("confounded") for name in finding.constraints]:
        claim = f"The weights of {names(tangled)} can be known only in combination."
        yield Point(OPEN, claim, checks.summary if result.data.counts.any() else "", "checks")


def _weights(result: Analysis) -> Iterator[Point]:
    if result.mode is not None:
        yield Point(
            OPEN,
            "The data are proportions, so no weight has an interval.",
            "How many tokens stand behind them? Give the number with --tokens-per-input N or "
            "--tokens N, or in Python with data.rescale, to get the posteriors.",
            "weights",
        )
    if result.fit is None:
        return
    if not result.converged:
        claim, detail = "The MaxEnt weights are not established.", "The chains did not converge."
        if (modes := result.fit.attrs["modes"]) > 1:
            detail += f" The posterior has at least {modes} modes, each a different analysis."
        yield Point(OPEN, claim, detail, "diagnostics")
        return
    table, k = result.weights, len(result.weights)
    if len(firm := table[~table["leans_on_prior"] & (table["doubt"] == "")]):
        claim = f"{_some(len(firm), k, 'rest')} on the data, not on the prior."
        yield Point(DETERMINED, claim, f"With 89% intervals: {_values(firm)}.", "weights")
    if len(firm := result.combinations.query("not leans_on_prior")):
        claim = f"The data fix {plural(len(firm), 'combination')} of confounded weights."
        yield Point(DETERMINED, claim, f"With 89% intervals: {_values(firm)}.", "weights")
    yield from _order(result)
    if len(leaning := table.index[table["leans_on_prior"]]):
        which = f" for {names(leaning)}" * (len(leaning) < k)
        detail = (
            f"A prior other than {result.maxent.prior} would give other values{which}, so report "
            "the prior too."
        )
        yield Point(OPEN, f"{_some(len(leaning), k, 'lean')} on the prior.", detail, "weights")


def _order(result: Analysis) -> Iterator[Point]:
    draws, k = enter(result.maxent, result.fit).values(), len(result.data.constraints)
    firm, heaviest = result.ordered, np.bincount(draws.argmax(axis=1)) / len(draws)
    top, said = heaviest.argmax(), 0
    if k > 1 and heaviest[top] >= FIRM and firm[top].sum() == k - 1:
        name, said = result.data.constraints[top], k - 1
        detail = f"The posterior probability of that is {words.chance(heaviest[top])}."
        yield Point(DETERMINED, f"{name} has the largest MaxEnt weight.", detail, "weights")
    if firm.sum() > said:
        claim = f"The data order {firm.sum():,} of the {math.comb(k, 2):,} pairs of MaxEnt weights."
        detail = (
            "In each, the data bear on the difference, and one weight is the larger with a "
            f"probability of {FIRM} or more."
        )
        yield Point(DETERMINED, claim, detail, "weights")


def _values(table: pd.DataFrame) -> str:
    """List the first few means, each with its interval."""
    numbers = table[["mean", "lower", "upper"]].map(words.weight)
    shown = ["{} = {} ({} to {})".format(*row) for row in numbers.itertuples()]
    return names(shown, 1 if max(map(len, shown[:4])) > _LONGEST / 3 else 3)


def _some(n: int, k: int, verb: str) -> str:
    if k == 1:
        return f"The MaxEnt weight {verb}s"
    which = f"{n:,} of the {k:,}" if n < k else "Both" if k == 2 else f"All {k:,}"
    return f"{which} MaxEnt weights {verb}{'s' * (n == 1)}"


def _groups(result: Analysis) -> Iterator[Point]:
    if result.fit is None or not result.converged:
        return
    for group in result.groups:
        spread = result.fit["posterior"].to_dataset()[f"{group}_spread"]
        draws = spread.values.reshape(-1, spread.shape[-1])
        lower, upper = np.quantile(draws, INTERVAL, axis=0)
        columns = {"mean": draws.mean(axis=0), "lower": lower, "upper": upper}
        table = pd.DataFrame(columns, spread[f"{group}_constraint"].values)
        # A spread is above 0 by definition. It counts only if its interval keeps well clear of 0.
        clear = table.query("lower > mean / 3").sort_values("mean", ascending=False)
        if len(clear):
            claim = f"The weight of {names(clear.index)} clearly differs by {group}."
            detail = f"Standard deviations, with 89% intervals: {_values(clear)}."
            yield Point(DETERMINED, claim, detail, "groups")
        else:
            claim = f"The data do not show which weights differ by {group}."
            detail = "The interval of every standard deviation comes near zero."
            yield Point(OPEN, claim, detail, "groups")


def _fit(result: Analysis) -> Iterator[Point]:
    if result.converged:
        table = result.misfits
        unit = "input" if result.pooled is None else "violation pattern"
        bad, inputs = table[table["flagged"]], plural(len(table), unit)
        if len(bad):
            claim = f"MaxEnt clearly misses the rates of {plural(len(bad), unit)}"
            claim += f" out of {len(table):,}." if len(table) > 1 else "."
            worst = bad.iloc[0]
            detail = (
                f'The worst is {"that of " * (result.pooled is not None)}"{worst.name}" → '
                f'"{worst["output"]}": {worst["observed"]:.1%} of '
                f"{plural(worst['tokens'], 'token')}, where it predicts {worst['predicted']:.1%}."
            )
        else:
            claim = f"No {unit} clearly contradicts MaxEnt."
            detail = f"A check of {inputs} found no counts that the posterior would rarely produce."
            if table["tokens"].median() < FEW_TOKENS:
                detail += " With so few tokens for each, this is a weak test."
        yield Point(FIT, claim, detail, "fit")
    elif result.mode is not None:
        miss = abs(result.rates["mean"] - result.rates["observed"])
        claim = f"MaxEnt's mode misses a rate by {100 * miss.mean():.1f} points on average."
        detail = (
            f"The largest miss is {100 * miss.max():.1f} points. Some of that is the pull of the "
            "prior, which real counts would weaken."
        )
        yield Point(FIT, claim, detail, "fit")
    claims = {
        "bounded": "Some observed outputs are harmonically bounded.",
        "rates": "Some inputs have the same violation differences but different rates.",
    }
    for kind, claim in claims.items():
        if result.checks.of(kind):
            yield Point(FIT, claim, result.checks.ADVICE[kind], "checks")
