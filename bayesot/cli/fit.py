"""`bayesot fit`: the posterior of a MaxEnt or Stochastic OT grammar."""

import argparse
from typing import Any

import bayesot as bo
from bayesot.cli.common import add_data, add_json, add_seed, emit, get_data, netcdf, protect_inputs
from bayesot.errors import ModelError
from bayesot.prose import listing

_DIAGNOSTICS = ("seed", "converged", "max_rhat", "min_ess_bulk", "divergences", "modes")


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    add_data(parser)
    add = parser.add_argument
    add("--grammar", choices=["maxent", "stochastic-ot"], default="maxent", help="default: maxent")
    add("--sd", type=float, metavar="X", help="the standard deviation of the prior (default: 10)")
    add("--priors", metavar="FILE", help="priors by name, from maxent.ot or MaxEnt Grammar Tool")
    add("--prior-scale", choices=["sd", "variance", "mgt"], help="what that file's scales are")
    add("--by", action="append", metavar="GROUP", help="let weights vary by speaker, input, ...")
    add("--draws", type=int, default=1000, metavar="N", help="in each chain (default: 1000)")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--mode", action="store_true", help="print the posterior mode instead")
    add("--max-likelihood", action="store_true", help="print MaxEnt's best weights, with no prior")
    add("--save", "--out", type=netcdf, metavar="FILE", help="save the fit as netCDF")
    add_seed(parser)
    add_json(parser)


def _model(args: argparse.Namespace) -> Any:
    data = get_data(args)
    options: dict[str, Any] = {}
    if args.priors:
        options["priors"] = bo.read_priors(args.priors, scale=args.prior_scale)
    if args.grammar == "maxent":
        if args.sd is not None:
            options["prior"] = bo.priors.HalfNormal(args.sd)
        return bo.MaxEnt(data, by=args.by, **options)
    if args.by or args.max_likelihood:
        raise ModelError("--by and --max-likelihood are for MaxEnt, not for Stochastic OT.")
    if args.sd is not None:
        options["prior"] = bo.priors.Normal(0, args.sd, signed=True)
    return bo.StochasticOT(data, **options)


def run(args: argparse.Namespace) -> None:
    """Fit, print the summary, and save."""
    if args.save:
        protect_inputs(args, args.save, also=args.priors)
    model = _model(args)
    if args.mode or args.max_likelihood:
        mode = model.mode() if args.mode else model.max_likelihood()
        weights = mode.weights.to_series().to_dict()
        emit(args, str(mode), {"weights": weights, "log_likelihood": mode.log_likelihood})
        return

    from bayesot.sampling.summary import summarise

    fit = model.fit(seed=args.seed, draws=args.draws)
    if args.save:
        bo.save_fit(fit, args.save)
    table, facts = summarise(fit), fit.attrs
    sizes = fit["posterior"].sizes
    digits = {"ess_bulk": "{:.0f}".format, "ess_tail": "{:.0f}".format}
    lines = [
        repr(model).splitlines()[0],
        "",
        table.to_string(float_format="{:.3f}".format, formatters=digits),
        "",
        facts["complaint"]
        or f"Converged: {sizes['chain']} chains of {sizes['draw']:,} draws, no divergences.",
    ]
    if args.grammar == "maxent" and not args.json and (loose := model.data.check().loose):
        names = listing((name for finding in loose for name in finding.constraints), 6, "")
        lines.append(f"The data alone do not fix the weight of {names}: see bayesot check.")
    numbers = {"summary": table.to_dict("index")} | {name: facts[name] for name in _DIAGNOSTICS}
    emit(args, "\n".join(lines), numbers)
