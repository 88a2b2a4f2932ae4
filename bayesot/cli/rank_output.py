"""The results of `bayesot rank`, as text for a terminal and as numbers for JSON."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bayesot.estimate import Estimate
from bayesot.priors.rankings import RankingPrior
from bayesot.ranking.bias import Strength
from bayesot.ranking.languages import Typology
from bayesot.ranking.posterior import Posterior
from bayesot.tableaux import Tableaux

if TYPE_CHECKING:
    import xarray as xr

_ROWS = 50
_MATRIX = 16
_INPUTS = 8


class Summary(NamedTuple):
    """The same result twice. The text may leave out rows, and then says so."""

    text: str
    numbers: dict[str, Any]


def posterior(post: Posterior) -> Summary:
    """Summarise the evidence, the volume, what is certain and what is probable."""
    names, k = post.constraints, len(post.constraints)
    dominance, ranks, best = post.dominance, post.ranks, post.most_probable
    volume = _count(post.volume) if post.volume is not None else f"about {_exp(post.log_volume)}"
    lines = [
        "Exact posterior" if post.exact else "Posterior ESTIMATED by sampling (± standard error)",
        f"Log evidence: {post.log_evidence.rounded()}",
        f"r-volume: {volume} of {_count(math.factorial(k))} rankings fit every token",
    ]
    if not post.model.data.counts.any():
        lines.append("Nothing was observed, so this is the prior. --typology lists the languages.")
    if post.model.slip:
        spread = f" (SD {post.slip.sd:.2g})" * bool(post.slip.sd)
        lines.append(f"Slip: {post.slip.mean.rounded()}{spread}")
    kind = "The best ranking sampled" if post.sampled else "A most probable ranking"
    lines.append(f"{kind} (probability {_exp(post.log_probability(best))}): {' >> '.join(best)}")
    if post.conditions:
        lines += ["", "Certain:", *(f"  {line}" for line in _cut(post.conditions))]

    means = ranks.values @ ranks["rank"].values
    order = np.argsort(means.round(9), kind="stable")
    shown = order if k <= _MATRIX else order[:0]
    header = ["", "constraint", "mean rank", "P(top)", *(str(i + 1) for i in range(len(shown)))]
    rows = [
        [str(i + 1), names[a], f"{means[a]:.2f}", f"{ranks.values[a, 0]:.2f}"]
        + ["" if a == b else f"{dominance.values[a, b]:.2f}" for b in shown]
        for i, a in enumerate(order)
    ]
    title = "P(row outranks column):" if len(shown) else "Ranks (--json has the dominance matrix):"
    lines += ["", title, *_table(header, rows, {1})]
    if not dominance.attrs["exact"]:
        lines.append(f"Standard errors are at most {dominance['standard_error'].values.max():.2g}.")
    numbers = {
        "exact": post.exact,
        **_estimate("log_evidence", post.log_evidence),
        "volume": post.volume,
        **_estimate("log_volume", post.log_volume),
        **_estimate("slip", post.slip.mean),
        "slip_sd": post.slip.sd,
        "most_probable": best,
        "conditions": post.conditions,
        **_array("dominance", dominance),
        **_array("ranks", ranks),
    }
    return Summary("\n".join(lines), numbers)


def ranking(post: Posterior, order: Sequence[str]) -> Summary:
    """Give one ranking's probability."""
    text = f"Probability of {' >> '.join(order)}: {_exp(post.log_probability(order))}"
    return Summary(text, _estimate("ranking_probability", post.probability(order)))


def samples(draws: xr.DataArray) -> Summary:
    """List drawn rankings, all of them."""
    title = "Independent draws:" if draws.attrs["exact"] else "Approximate draws:"
    lines = [title, *("  " + " >> ".join(row) for row in draws.values)]
    return Summary("\n".join(lines), {"samples": draws.values})


def prediction(post: Posterior, data: Tableaux) -> Summary:
    """Give each tableau's Bayesian choice, and in the numbers every candidate's probability."""
    p = post.predict(data)
    chosen = post.choose(data)
    errors = chosen.coords.get("standard_error", [None] * len(chosen))
    columns = (
        data.inputs,
        chosen.values,
        chosen["probability"].values,
        errors,
        chosen["tied"].values,
    )
    rows = [
        [given, output, Estimate(chance, error).rounded(), "tied" * bool(tied)]
        for given, output, chance, error, tied in zip(*columns, strict=True)
    ]
    numbers = {
        "exact": bool(p.attrs["exact"]),
        "input": p["input"].values,
        "output": data.candidates,
        **_array("probability", p),
        "chosen": chosen["candidate"].values,
    }
    lines = _table(["input", "choice", "probability", ""], rows, {0, 1})
    return Summary("\n".join(["Predictions:", *_cut(lines)]), {"prediction": numbers})


def learning(run: xr.Dataset) -> Summary:
    """Summarise runs of the r-volume learner."""
    last = run.isel(trial=-1)
    errors, bound = last["errors"].values, -last["log_mass"].values.min() / math.log(2) + 0.0
    text = (
        f"RVL: {errors.mean():.3g} errors on average in {len(errors)} runs, and at most "
        f"{errors.max()}. The bound, lg(1 / prior probability of what remains), is {bound:.3g}."
    )
    columns = {name: run[name].values for name in ("trial", "errors", "log_volume")}
    return Summary(text, {"rvl": {"bound": bound, **columns}})


def typology(found: Typology) -> Summary:
    """List the languages, and each candidate's rate."""
    data, attested = found.data, found.attested if found.data.counts.any() else np.zeros(0, int)
    varied = np.flatnonzero(np.add.reduceat(found.rates.values > 0, data.offsets[:-1]) > 1)
    shown = varied[:_INPUTS]
    languages = [found[i] for i in range(len(found))]
    rows = [
        [
            f"{'*' * (i in attested)}{i + 1}",
            _count(found.volumes[i]),
            f"{found.probabilities[i]:.4g}",
        ]
        + [outputs[t] for t in shown]
        for i, outputs in enumerate(languages[: _ROWS + 1])
    ]
    header = ["", "volume", "probability", *(data.inputs[t] for t in shown)]
    lines = [f"{len(found):,} languages" + " (* fits the data)" * bool(len(attested))]
    lines += _cut(_table(header, rows, range(3, len(header))), len(found) + 1)
    if len(shown) < len(varied):
        lines.append(f"{len(varied) - len(shown):,} more inputs vary (--json has them all).")
    rates, volumes = found.rates.values, found.candidate_volumes
    rows = [
        [data.inputs[t], data.candidates[i], _count(volumes[i]), f"{rates[i]:.4f}"]
        + ([f"{data.counts[i] / data.totals[t]:.4f}"] if data.totals[t] else [""])
        for i, t in enumerate(data.tableau)
        if rates[i] or data.counts[i]
    ]
    header = ["input", "output", "rankings", "predicted", "observed" * bool(data.counts.any())]
    lines += ["", "Rates, if each token has a fresh ranking:", *_cut(_table(header, rows, {0, 1}))]
    numbers = {
        "inputs": data.inputs,
        "languages": languages,
        "volumes": found.volumes,
        "probabilities": found.probabilities,
        "attested": attested,
        "rates": {"input": found.rates["input"].values, "output": data.candidates, "rate": rates},
    }
    return Summary("\n".join(lines), {"typology": numbers})


def strength(result: Strength) -> Summary:
    """Summarise the posterior of a bias's strength."""
    fields = "mean", "sd", "positive", "log_evidence", "log_bayes_factor"
    numbers = {name: getattr(result, name) for name in fields} | {"interval": result.interval()}
    return Summary(repr(result), {"strength": numbers})


def bayes_factor(given: list[Estimate], flat: list[Estimate], baseline: RankingPrior) -> Summary:
    """Compare each language's log evidence under a prior with that under `baseline`."""
    both = given + flat
    error = None if all(e.exact for e in both) else math.hypot(*(e.error for e in both))
    log = Estimate(sum(given) - sum(flat), error)
    text = f"Bayes factor for this prior against {baseline!r}: {_exp(log)}"
    return Summary(text, _estimate("log_bayes_factor", log))


def _exp(log: Estimate) -> str:
    """Print exp(`log`), which may be far outside the range of a float."""
    value = f"{math.exp(log):.4g}" if abs(log) < 700 else f"{Decimal(log).exp():.4g}"
    return value + ("" if log.exact else f" (± {log.error:.2g} in its log)")


def _count(n: int) -> str:
    return f"{n:,}" if n < 10**21 else str(n)


def _estimate(name: str, value: Estimate) -> dict[str, float]:
    return {name: float(value)} | ({} if value.exact else {f"{name}_error": value.error})


def _array(name: str, array: xr.DataArray) -> dict[str, Any]:
    errors = {} if array.attrs["exact"] else {f"{name}_error": array["standard_error"].values}
    return {name: array.values} | errors


def _table(header: list[str], rows: list[list[str]], left: Iterable[int]) -> list[str]:
    widths, left = [max(map(len, column)) for column in zip(header, *rows, strict=True)], set(left)
    return [
        "  ".join(
            cell.ljust(widths[j]) if j in left else cell.rjust(widths[j])
            for j, cell in enumerate(row)
        ).rstrip()
        for row in (header, *rows)
    ]


def _cut(lines: list[str], total: int | None = None) -> list[str]:
    more = (total or len(lines)) - _ROWS - 1
    return lines[: _ROWS + 1] + [f"and {more:,} more (--json has them all)"] * (more > 0)
