"""`bayesot learn`: run a learner many times, and summarise where it ends."""

import argparse
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

import bayesot as bo
from bayesot import learners
from bayesot.cli.common import (
    add_data,
    add_json,
    add_seed,
    emit,
    get_data,
    named_number,
    netcdf,
    protect_inputs,
)
from bayesot.errors import ModelError
from bayesot.learners.descriptions import GRAMMARS, UPDATES
from bayesot.learners.tokens import RUNS, TRIALS
from bayesot.output import atomic, figure_format

_GRADUAL = ("grammar", "update", "plasticity", "noise", "initial", "gap")
_OPTIONS = {
    "gla": (*_GRADUAL, "a_priori"),
    "sga": (*_GRADUAL, "a_priori"),
    "edcd": (),
    "rvl": ("faithfulness", "strength", "a_priori"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    add_data(parser)
    add = parser.add_argument
    add("--learner", choices=_OPTIONS, default="gla", help="default: gla")
    add("--trials", type=int, metavar="N", help=f"tokens in each run (default: {TRIALS:,})")
    add("--runs", type=int, metavar="N", help=f"default: {RUNS}")
    add("--thin", type=int, metavar="N", help="keep the state after every N trials")
    add(
        "--a-priori",
        nargs="+",
        action="append",
        metavar="NAME",
        help="constraints that stay in this order, from the top; may be repeated",
    )
    add("--acquisition", action="store_true", help="also give the order of acquisition")
    add("--out", type=netcdf, metavar="FILE", help="save the runs as netCDF")
    add("--plot", type=Path, metavar="FILE", help="save the learning curves as PDF, SVG or PNG")
    add_seed(parser)
    add_json(parser)

    add = parser.add_argument_group("gla and sga").add_argument
    add("--grammar", choices=GRAMMARS, help="default: stochastic-ot, and maxent for sga")
    add("--update", choices=UPDATES, help="default: symmetric in Stochastic OT, otherwise sga")
    add("--plasticity", type=float, nargs="+", metavar="X", help="default: 1 0.1 0.01 0.001")
    add("--noise", type=float, metavar="SD", help="evaluation noise (default: 2)")
    add(
        "--initial",
        type=named_number,
        nargs="+",
        action="extend",
        metavar="[NAME=]X",
        help="where a constraint starts; a bare number is for all the others",
    )
    add("--gap", type=float, metavar="X", help="least distance between a priori ranks")

    add = parser.add_argument_group("rvl").add_argument
    add("--faithfulness", nargs="+", metavar="NAME", help="favour markedness over these")
    add("--strength", type=float, metavar="X", help="of that bias (default: 1)")


def run(args: argparse.Namespace) -> None:
    """Run the command."""
    protect_inputs(args, *filter(None, (args.out, args.plot)))
    if args.plot:
        figure_format(args.plot)
    data = get_data(args)
    learner = _learner(args, data.constraints)
    result = bo.learn(
        learner, data, trials=args.trials, runs=args.runs, seed=args.seed, thin=args.thin
    )
    text, numbers = _summary(learner, result)
    if args.acquisition:
        acquired = learners.acquisition(result)
        trial = acquired.trial
        medians = trial.to_pandas().fillna(float("inf")).median().sort_values(kind="stable")
        shown = medians.map(lambda median: f"{median:,.0f}".replace("inf", "never"))
        text += f"\n\nFirst right at trial (median)\n{shown.rename_axis(None).to_string()}"
        text += f"\n\n{acquired}"
        numbers["acquisition"] = {
            "trial": dict(zip(trial["input"].values, trial.values.T, strict=True)),
            "orders": acquired.orders.to_dict("records"),
        }
    if args.out:
        with atomic(args.out) as temporary:
            result.to_netcdf(temporary, engine="h5netcdf")
    if args.plot:
        bo.plots.save(bo.plots.learning_curves(result), args.plot)
    emit(args, text, numbers)


def _learner(args: argparse.Namespace, constraints: tuple[str, ...]) -> learners.Learner:
    known = dict.fromkeys(name for names in _OPTIONS.values() for name in names)
    given = {name: getattr(args, name) for name in known if getattr(args, name) is not None}
    if odd := [name for name in given if name not in _OPTIONS[args.learner]]:
        raise ModelError(f"--{odd[0].replace('_', '-')} does not apply to {args.learner}.")
    if args.learner == "rvl":
        if "strength" in given and "faithfulness" not in given:
            raise ModelError("--strength needs --faithfulness.")
        return bo.RVL((bo.priors.MarkednessBias if args.faithfulness else bo.priors.Flat)(**given))
    if "initial" in given:
        named = dict(given["initial"])
        given["initial"] = dict.fromkeys(constraints, named.pop("")) if "" in named else {}
        given["initial"] |= named
    return {"gla": bo.GLA, "sga": bo.SGA, "edcd": bo.EDCD}[args.learner](**given)


def _summary(learner: learners.Learner, result: xr.Dataset) -> tuple[str, dict[str, Any]]:
    end = result.isel(trial=-1)
    values, runs = end["value"].to_pandas(), result.sizes["run"]
    columns = ["mean", "std", "min", "max"] if runs > 1 else ["mean"]
    table = pd.DataFrame(values.agg(columns).T).rename(columns={"std": "sd"})
    table = table.sort_values("mean", ascending=False, kind="stable").rename_axis(None)
    converged, drifting = (int(result[flag].sum()) for flag in ("converged", "drifting"))
    verdict = f"Converged in {converged} of {runs} runs."
    if drifting:
        verdict += f" The values drift without bound in {drifting}."
    elif converged < runs:
        verdict += " More trials may change the result."
    lines = [
        repr(learner),
        f"{runs:,} runs of {result.attrs['trials']:,} trials, seed {result.attrs['seed']}",
        f"\n{table.to_string(float_format='{:.3f}'.format)}\n",
        f"Errors: {float(end['errors'].mean()):,.1f} a run. {verdict}",
    ]
    numbers: dict[str, Any] = {name: result.attrs[name] for name in ("learner", "trials", "seed")}
    numbers["value"] = values.to_dict("list")
    for name in ("errors", "converged", "drifting", "volume"):
        if name in end:
            numbers[name] = end[name].values
    if "volume" in end:
        lines.append(f"Rankings left: {float(end['volume'].median()):,.7g} (median).")
    return "\n".join(lines), numbers
