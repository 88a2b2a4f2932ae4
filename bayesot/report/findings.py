"""What the data do and do not determine, in plain words."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayesot.checks.findings import listing, plural
from bayesot.comparison.entries import enter
from bayesot.comparison.positions import FIRM
from bayesot.ranking import Posterior
from bayesot.report import words
from bayesot.report.analysis import Analysis
from bayesot.report.words import names

DETERMINED = "What the data determine"
OPEN = "What they do not determine"
FIT = "How well the grammars fit"

_CONDITIONS = 4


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
    if (found := result.typology) is not None:
        losers = sum(not volume for volume in found.candidate_volumes)
        yield Point(
            DETERMINED,
            f"The constraints generate {plural(len(found), 'language')}.",
            f"The largest takes {words.large(found.volumes[0])} of the "
            f"{words.large(sum(found.volumes))} rankings. Of the "
            f"{plural(result.data.n_candidates, 'candidate')}, {losers:,} can never win.",
            "typology",
        )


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
        detail = f"It is {words.ranking(post.most_probable)}."
        yield Point(DETERMINED, f"Just {words.volume(post)} fits the data.", detail, "rankings")
        return
    for place, verb, axis in (("on top", "outranks", 1), ("at the bottom", "is below", 0)):
        for name in constraints[certain.sum(axis=axis) == k - 1]:
            detail = f"It {verb} every other constraint in every ranking that fits."
            yield Point(DETERMINED, f"{name} is {place}: that is certain.", detail, "rankings")
    conditions, pairs = post.conditions, k * (k - 1) // 2
    demands = "; ".join(conditions[:_CONDITIONS])
    if len(conditions) > _CONDITIONS or len(demands) > 240:
        demands = plural(len(conditions), "ranking condition")
    detail = (
        f"They are those that meet {demands}. That settles {certain.sum():,} of the "
        f"{plural(pairs, 'pair')} of constraints."
    )
    yield Point(DETERMINED, f"{words.volume(post)} fit the data.", detail, "rankings")


def _learner(result: Analysis) -> Iterator[Point]:
    if result.run is None:
        return
    order, runs = list(result.learned.index), result.run.sizes["run"]
    ends = f"On average over {plural(runs, 'run')}, the GLA ends at {words.ranking(order)}."
    post = result.ranking
    if post is None or len(result.conflict):
        # Rates of variation bear on the GLA's values, and a posterior with slips ignores them.
        claim = "The GLA's values are point estimates, with no measure of their support."
        if result.run["drifting"].any():
            claim = "The GLA's values drift, and so estimate nothing."
        detail = f"{ends} That its runs agree shows only that the learner is repeatable."
        firm = enter(result.run).above() >= FIRM
        yield Point(OPEN, claim, detail if firm.any() else ends, "learner")
        return
    p = post.dominance.values
    undecided = (p > 1 - FIRM) & (p < FIRM)
    if not undecided.any():
        return
    involved = set(np.array(post.constraints, object)[undecided.any(axis=1)])
    among = names(name for name in order if name in involved)
    whole = undecided.sum() == len(involved) * (len(involved) - 1)
    agreed = ((enter(result.run).above() >= FIRM) & undecided).sum()
    detail = (
        f"{ends} But the data leave {plural(undecided.sum() // 2, 'pair')} open, with a "
        f"probability between {1 - FIRM:.2f} and {FIRM} either way."
    )
    if agreed:
        detail += f" The runs agree on {agreed:,} of these all the same."
    claim = (
        f"{'The' if whole else 'Part of the'} order among {among} comes from the learner's path, "
        "not from the data."
    )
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
        yield Point(OPEN, f"{names(idle)} never {verb} anything.", checks.ADVICE["idle"], "checks")
    if tangled := [name for finding in checks.of("confounded") for name in finding.constraints]:
        claim = f"The weights of {names(tangled)} are known only in combination."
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
    firm = table[~table["leans_on_prior"] & (table["doubt"] == "")]
    if len(firm):
        shown = [
            f"{name} {words.weight(row['mean'])} "
            f"({words.weight(row['lower'])} to {words.weight(row['upper'])})"
            for name, row in firm.iterrows()
        ]
        claim = f"{_some(len(firm), k, 'rest')} on the data, not on the prior."
        yield Point(DETERMINED, claim, f"With 89% intervals: {names(shown, 4)}.", "weights")
    draws = enter(result.maxent, result.fit).values()
    heaviest = np.bincount(draws.argmax(axis=1)) / len(draws)
    if k > 1 and heaviest.max() >= FIRM:
        name = result.data.constraints[heaviest.argmax()]
        detail = f"The posterior probability of that is {words.chance(heaviest.max())}."
        yield Point(DETERMINED, f"{name} has the largest MaxEnt weight.", detail, "weights")
    if len(leaning := table.index[table["leans_on_prior"]]):
        detail = (
            f"Another prior than {result.maxent.prior} would give other values for "
            f"{names(leaning)}. Report the prior with them."
        )
        yield Point(OPEN, f"{_some(len(leaning), k, 'lean')} on the prior.", detail, "weights")


def _some(n: int, k: int, verb: str) -> str:
    if k == 1:
        return f"The MaxEnt weight {verb}s"
    return f"{'All' if n == k else f'{n} of the'} {k} MaxEnt weights {verb}{'s' * (n == 1)}"


def _groups(result: Analysis) -> Iterator[Point]:
    if result.fit is None or not result.converged:
        return
    for group in result.groups:
        draws = result.fit["posterior"][f"{group}_spread"]
        spread = draws.mean(["chain", "draw"]).to_series().sort_values(ascending=False)
        largest = names((f"{c} ({words.weight(sd)})" for c, sd in spread[:3].items()), 3)
        yield Point(
            FIT,
            f"Each {group} has weights of their own, around those of the population.",
            f"Across {result.fit['posterior'].sizes[group]:,} of them, the standard deviation is "
            f"estimated largest for {largest}.",
            "groups",
        )


def _fit(result: Analysis) -> Iterator[Point]:
    if result.converged:
        table = result.misfits
        bad, inputs = table[table["flagged"]], plural(len(table), "input")
        claim = f"MaxEnt clearly misses the rates of {len(bad):,} of the {inputs}."
        if len(bad):
            worst = bad.iloc[0]
            detail = (
                f'The worst is "{worst.name}" → "{worst["output"]}": {worst["observed"]:.1%} of '
                f"{plural(worst['tokens'], 'token')}, where it predicts {worst['predicted']:.1%}."
            )
        else:
            claim = "No input clearly contradicts MaxEnt."
            detail = f"Of {inputs}, none has counts that the posterior would rarely produce."
            if table["tokens"].median() < 5:
                detail += " With so few tokens for each input, this is a weak test."
        yield Point(FIT, claim, detail, "fit")
    elif result.mode is not None:
        miss = abs(result.rates["mean"] - result.rates["observed"])
        claim = f"MaxEnt's mode misses a rate by {100 * miss.mean():.1f} points on average."
        yield Point(FIT, claim, f"The largest miss is {100 * miss.max():.1f} points.", "fit")
    claims = {
        "bounded": "Some observed outputs are harmonically bounded.",
        "rates": "Some inputs have the same violation differences but different rates.",
    }
    for kind, claim in claims.items():
        if result.checks.of(kind):
            yield Point(FIT, claim, result.checks.ADVICE[kind], "checks")
