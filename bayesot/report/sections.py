"""The evidence, section by section. A section with nothing to show yields nothing."""

import platform
from collections.abc import Callable, Iterator
from importlib.metadata import version

import numpy as np
import pandas as pd
from markupsafe import Markup

import bayesot as bo
from bayesot import plots
from bayesot.comparison.entries import enter
from bayesot.learners.descriptions import SCHEDULE
from bayesot.prose import plural
from bayesot.report import words
from bayesot.report.analysis import Analysis
from bayesot.report.blocks import Block, Items, Picture, Table
from bayesot.report.live import live_tableau

_TEXT, _WEIGHT, _RATE, _COUNT = "{}", "{:.2f}", "{:.1%}", "{:,.0f}"
_INTERVAL = {"lower": ("89% from", _WEIGHT), "upper": ("to", _WEIGHT)}
_WORST = 6
_LANGUAGES, _INPUTS = 100, 12
_TYPOLOGY_CELLS = 1_000_000
_PACKAGES = "pymc", "pytensor", "nutpie", "arviz", "numba", "numpy", "scipy"


def _estimates(result: Analysis) -> Iterator[Block]:
    maxent = result.mode or result.fit
    if sum(part is not None for part in (maxent, result.ranking, result.run)) < 2:
        return
    yield Picture(
        "estimates",
        plots.estimates(maxent, result.ranking, result.run),
        "Each analysis has a scale of its own, so compare the orders and the widths, not the "
        "numbers. The GLA's spread is that of its runs, and is no measure of uncertainty.",
    )
    columns = {}
    if result.mode is not None:
        columns["maxent_mode"] = result.mode.weights.to_series()
    else:
        columns |= {f"maxent_{c}": result.weights[c] for c in ("mean", "lower", "upper")}
    if result.ranking is not None:
        ranks = result.ranking.ranks
        exact = "" if ranks.attrs["exact"] else "_estimated"
        columns[f"ot_mean_rank{exact}"] = (ranks * ranks["rank"]).sum("rank").to_series()
    if result.run is not None:
        columns |= {f"gla_{c}": result.learned[c] for c in result.learned}
    table = pd.DataFrame(columns).loc[list(result.data.constraints)].rename_axis("constraint")
    yield Table("estimates", table, "The numbers of this figure.")


def _live(result: Analysis) -> Iterator[Block]:
    yield (
        "A candidate's harmony is minus its weighted violations, and its probability is "
        "proportional to exp(harmony / temperature). Move a slider to see what a weight does."
    )
    source = result.mode or result.fit or dict.fromkeys(result.data.constraints, 1.0)
    if isinstance(source, dict):
        yield "With nothing observed there is no fit, so each weight is given as 1."
    yield live_tableau(result.maxent, source).html()


def _checks(result: Analysis) -> Iterator[Block]:
    checks = result.checks
    yield checks.summary + " No check found a problem." * (not len(checks))
    for kind, heading in checks.HEADINGS.items():
        if found := checks.of(kind):
            yield Items(heading, [f.sentence for f in found], checks.ADVICE.get(kind, ""))


def _weights(result: Analysis) -> Iterator[Block]:
    if result.mode is not None:
        yield (
            f"This is the mode under a {result.maxent.prior} prior, with the proportions taken as "
            "counts. Real counts would outweigh the prior more, and so give larger weights."
        )
        table = result.mode.weights.to_series().sort_values(ascending=False).reset_index()
        columns = {"constraint": ("Constraint", _TEXT), "weight": ("Mode", _WEIGHT)}
        yield Table("weights", table, "", columns)
    if result.fit is None:
        return
    whose = "The population's weights" if result.groups else "The weights"
    caption = f"{whose} under a {result.maxent.prior} prior: means, with 50% and 89% intervals."
    columns = {"mean": ("Mean", _WEIGHT), "sd": ("SD", _WEIGHT)} | _INTERVAL
    if result.converged:
        columns["prior_sensitivity"] = "Sensitivity to the prior", "{:.3f}"
        remark = "A weight leans on the prior if its power-scaling sensitivity is over 0.05."
    else:
        caption += " The chains did not converge, so each is drawn by itself."
        remark = "These figures mix chains that did not converge. Do not report them."
    columns["note"] = "", _TEXT
    yield Picture("weights", plots.weights(result.fit), caption)
    for name, table, caption in (
        ("weights", result.weights, remark),
        ("combinations", result.combinations, "The confounded weights act only through these."),
    ):
        if len(table):
            table = _noted(table.reset_index(), result.converged)
            label = {table.columns[0]: (table.columns[0].capitalize(), _TEXT)}
            yield Table(name, table, caption, label | columns)


def _noted(table: pd.DataFrame, converged: bool) -> pd.DataFrame:
    """Gather the reasons to doubt each row in one column, which the CSV file then has too."""
    doubts = table.pop("doubt") if "doubt" in table else [""] * len(table)
    if converged:
        others = np.where(table.pop("leans_on_prior"), "leans on the prior", "")
    else:
        others = np.full(len(table), "not converged")
    notes = zip(doubts, others, strict=True)
    return table.assign(note=["; ".join(filter(None, pair)) for pair in notes])


def _groups(result: Analysis) -> Iterator[Block]:
    if result.fit is None:
        return
    for i, group in enumerate(result.groups):
        suffix = f"-{i + 1}" * (len(result.groups) > 1)  # A label is no safe name for a file.
        yield Picture(
            f"groups{suffix}",
            plots.group_weights(result.fit, group),
            f"Each {group}'s weights are drawn towards the population's, the more so the fewer "
            "the tokens. The analyses of rankings and the GLA pool all the tokens.",
        )
        draws = result.fit["posterior"][f"{group}_weight"]
        table = draws.mean(["chain", "draw"]).to_pandas()
        yield Table(f"groups{suffix}", table, f"The posterior mean weights of each {group}.")


def _diagnostics(result: Analysis) -> Iterator[Block]:
    if (fit := result.fit) is None:
        return
    from bayesot.report import diagnostics
    from bayesot.sampling.summary import summarise

    attrs, sizes = fit.attrs, fit["posterior"].sizes
    yield (
        f"The MaxEnt sampler {'converged' if result.converged else 'did not converge'}. In "
        f"{sizes['chain']} chains of {sizes['draw']:,} draws, the largest R-hat is "
        f"{attrs['max_rhat']:.3f}, the smallest bulk effective sample is "
        f"{attrs['min_ess_bulk']:,.0f}, and {plural(attrs['divergences'], 'transition')} diverged."
    )
    table = summarise(fit).sort_values("ess_bulk", kind="stable").rename_axis("parameter")
    worst = list(table.index[:_WORST])
    which = f" These {_WORST} of {len(table)} parameters mixed worst." * (len(table) > _WORST)
    yield Picture(
        "trace",
        diagnostics.trace(fit, worst),
        f"Each colour is a chain. Chains that agree cover the same band, with no trend.{which}",
    )
    yield Picture(
        "ranks",
        diagnostics.ranks(fit, worst),
        "Each chain's ranks among all the draws, as a departure from uniform. A chain that "
        "differs from the others has a small p, and black dots where it strays.",
    )
    yield Picture(
        "energy",
        diagnostics.energy(fit),
        "The sampler reaches the tails if the two distributions are alike and BFMI is over 0.3.",
    )
    columns = {
        "parameter": ("Parameter", _TEXT),
        "ess_bulk": ("Bulk ESS", _COUNT),
        "ess_tail": ("Tail ESS", _COUNT),
        "r_hat": ("R-hat", "{:.3f}"),
    }
    caption = "ArviZ's summary, with the smallest effective sample (ESS) first."
    yield Table("diagnostics", table.reset_index(), caption, columns, rows=12)


def _fit(result: Analysis) -> Iterator[Block]:
    if result.fit is None and result.mode is None:
        return
    rates, caption = result.rates, "Under MaxEnt, a form that fits lies on the diagonal."
    if result.pooled is not None:
        rates = result.maxent.rates(result.fit, result.pooled)
        yield (
            "Most inputs have only a few tokens, so those with the same violation differences are "
            "pooled here, under the name of the first."
        )
    if rates["observed"].fillna(0).isin([0, 1]).all():
        caption += " Nothing varies in these data, so the forms gather in the corners."
    if result.fit is not None and not result.converged:
        caption += " The predictions mix chains that did not converge."
    if result.groups:
        caption += f" The forms of each {words.names(result.groups)} count separately."
    yield Picture("rates", plots.observed_predicted(rates), caption)
    if result.converged:
        columns = {
            "input": ("Input", _TEXT),
            "output": ("Output", _TEXT),
            "tokens": ("Tokens", _COUNT),
            "observed": ("Observed", _RATE),
            "predicted": ("Predicted", _RATE),
            "lower": ("Replicated: 89% from", _RATE),
            "upper": ("to", _RATE),
            "verdict": ("", _TEXT),
        }
        table = result.misfits.reset_index()
        table["verdict"] = np.where(table.pop("flagged"), "clear misfit", "")
        caption = (
            "The inputs that fit worst come first, each with its worst output. The interval is "
            "that of the rate in replicated data, and misfits are marked at a false discovery "
            "rate of 5%."
        )
        yield Table("misfits", table, caption, columns, rows=10)
    data, table = result.by_input, result.rates.to_dataframe()
    table["count"] = data.counts[table.index]
    order = ["input", "output", "count", "observed", "mean"]
    table = table[order + ["lower", "upper"] * (result.mode is None)]
    for group in result.groups:
        labels = np.array(data.groups[group], object)[data.tableau[table.index]]
        table.insert(0, group, labels, allow_duplicates=True)
    table = table.rename(columns={"mean": "predicted"}).reset_index(drop=True)
    yield Table("rates", table, "The observed and predicted rate of every form.")


def _rankings(result: Analysis) -> Iterator[Block]:
    post = result.ranking
    if len(result.conflict):
        yield "No single ranking fits the data. These demands cannot all be met:"
        headings = "Input", "Observed", "Its rival", "Demand"
        columns = {c: (h, _TEXT) for c, h in zip(result.conflict, headings, strict=True)}
        yield Table("conflict", result.conflict, "", columns)
    if post is None:
        return
    if len(result.conflict):
        yield (
            "What follows assumes one ranking, and lets a token be a slip: a random candidate of "
            f"its tableau. The chance of a slip comes out as {post.slip.mean:.1%} (SD "
            f"{post.slip.sd:.1%}). This finds the rankings that best predict the commonest "
            "outputs. If the variation is real, rely on a stochastic grammar instead."
        )
    else:
        yield f"{words.volume(post)} fit every token. Under a flat prior all are equally probable."
        if post.conditions:
            yield Items("A ranking fits if and only if it meets these", post.conditions)
    dominance = post.dominance
    accuracy = "The probabilities are exact."
    if not dominance.attrs["exact"]:
        error = dominance["standard_error"].values.max()
        accuracy = f"They are estimated by sampling, with standard errors up to {error:.2g}."
    caption = f"The probability that one constraint outranks another. {accuracy}"
    if post.certain.any():
        caption += " A dot, or a bare 1 or 0, marks a certain ranking."
    yield Picture("dominance", plots.dominance(post), caption)
    yield Table("dominance", dominance.to_pandas(), "The numbers of this figure.")
    if (dominance >= 0.9).any():
        caption = "Certain and probable rankings. The constraints in a box share its lines."
        yield Picture("hasse", plots.hasse(post), caption)


def _learner(result: Analysis) -> Iterator[Block]:
    if (run := result.run) is None:
        return
    yield Picture(
        "learning",
        plots.learning_curves(run),
        "The Gradual Learning Algorithm on Stochastic OT. A line is the mean of the runs, and its "
        "band holds 89% of them."
        + " No ranking fits the data, so the errors never stop."
        * bool(len(result.conflict)),
    )
    index = pd.RangeIndex(1, run.sizes["run"] + 1, name="run")
    table = pd.DataFrame(enter(run).values(), index, result.data.constraints)
    yield Table("learning", table, "The final ranking values of each run.")


def _typology(result: Analysis) -> Iterator[Block]:
    if (found := result.typology) is None:
        return
    data = result.data
    kept = min(len(found), max(_LANGUAGES, _TYPOLOGY_CELLS // data.n_candidates))
    outputs = np.array([found[i] for i in range(kept)], object)
    varied = np.flatnonzero((outputs != outputs[0]).any(axis=0))
    yield (
        f"The rankings generate {plural(len(found), 'language')}. A language's r-volume is the "
        "number of rankings that give it, and its share is its probability under a flat prior."
    )
    table = pd.DataFrame(outputs, columns=[f"{t + 1}: {x}" for t, x in enumerate(data.inputs)])
    columns = {"volume": ("r-volume", "{:,}"), "share": ("Share", _RATE)}
    columns |= {table.columns[t]: (data.inputs[t], _TEXT) for t in varied[:_INPUTS]}
    table.insert(0, "volume", pd.Series(found.volumes[:kept], dtype=object))
    table.insert(1, "share", found.probabilities[:kept])
    caption = "Each row is a language, the largest first."
    if len(varied) > _INPUTS:
        caption += f" Of {len(varied):,} inputs that tell them apart, {_INPUTS} are shown."
    elif len(varied) < data.n_tableaux:
        caption += " Inputs with the same output in all of them are not shown."
    if kept < len(found):
        caption += f" Only the {kept:,} largest are listed; bayesot.typology gives them all."
    yield Table("typology", table, caption, columns, rows=_LANGUAGES)
    rates = found.rates.to_dataframe()[["input", "output", "probability"]].reset_index(drop=True)
    yield Table("rates", rates, "Each candidate's probability under a random ranking.")


def _omitted(result: Analysis) -> Iterator[Block]:
    for name, reason in result.left_out.items():
        yield Markup("<p><strong>{}.</strong> {}</p>").format(name, reason)


def _record(result: Analysis) -> Iterator[Block]:
    entries = {
        "Data": result.data.extent,
        "SHA-256 of the data": result.data.checksum,
        "Seed": str(result.seed),
    }
    if result.fit is not None or result.mode is not None:
        entries["MaxEnt"] = f"each weight ~ {result.maxent.prior}; temperature 1"
        for group in result.groups:
            entries["MaxEnt"] += f"; each weight's SD by {group} ~ {result.maxent.spread}"
    if result.ranking is not None:
        lines = repr(result.ranking.model).splitlines()[1:]
        entries["Optimality Theory"] = "; ".join(map(str.strip, lines))
    if (run := result.run) is not None:
        entries["GLA"] = (
            f"{run.sizes['run']} runs of {run.attrs['trials']:,} trials; all values start equal; "
            f"noise {run.attrs['noise']:g}; plasticity {', '.join(map(str, SCHEDULE))} in turn"
        )
    versions = {"bayesot": bo.__version__, "Python": platform.python_version()}
    versions |= {name: version(name) for name in _PACKAGES}
    entries["Versions"] = ", ".join(map(" ".join, versions.items()))
    table = pd.DataFrame(entries.items(), columns=["item", "value"])
    caption = "The checksum covers the labels and numbers, whatever file they came from."
    yield Table("record", table, caption, {"item": ("", _TEXT), "value": ("", _TEXT)})


SECTIONS: dict[str, tuple[str, Callable[[Analysis], Iterator[Block]]]] = {
    "estimates": ("The estimates side by side", _estimates),
    "typology": ("Typology", _typology),
    "live": ("Live tableau", _live),
    "checks": ("Checks of the data", _checks),
    "weights": ("MaxEnt weights", _weights),
    "groups": ("Weights by group", _groups),
    "fit": ("Observed and predicted", _fit),
    "rankings": ("Rankings", _rankings),
    "learner": ("The GLA", _learner),
    "diagnostics": ("Diagnostics", _diagnostics),
    "omitted": ("Left out", _omitted),
    "record": ("Record", _record),
}
