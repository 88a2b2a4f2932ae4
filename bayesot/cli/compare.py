"""``bayesot compare``: the GLA's point estimates against the posteriors."""

import argparse
from typing import Any

import bayesot as bo
from bayesot.cli.common import add_data, add_json, add_seed, emit, get_data, protect_inputs
from bayesot.comparison import standard
from bayesot.comparison.validation import REFITS
from bayesot.errors import ModelError
from bayesot.output import figure_format


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    add_data(parser)
    parser.add_argument(
        "--models",
        type=lambda text: text.split(","),
        metavar="A,B",
        help=f"the posteriors, of {','.join(standard.MODELS)} (default: all that suit the data)",
    )
    parser.add_argument("--trials", type=int, metavar="N", help="tokens in each run of the GLA")
    parser.add_argument("--runs", type=int, metavar="N", help="runs of the GLA")
    parser.add_argument(
        "--leave-out", metavar="UNIT", help="also cross-validate by input, or by a group"
    )
    parser.add_argument(
        "--refits",
        type=int,
        default=REFITS,
        metavar="N",
        help="the most refits for tokens that PSIS cannot score (default: %(default)s)",
    )
    parser.add_argument("--plot", metavar="FILE", help="write the figure, as PDF, SVG or PNG")
    add_seed(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    """Fit what suits the data, and print one table with its findings."""
    data = get_data(args)
    if args.plot:
        protect_inputs(args, args.plot)
        figure_format(args.plot)
        data.require_overt("The GLA, whose runs the figure shows,")
    if args.leave_out not in (None, "token"):
        data.factor(args.leave_out)
    fitted = standard.standard_fits(
        data, args.models, trials=args.trials, runs=args.runs, seed=args.seed
    )
    if not fitted.fits:
        raise ModelError(" ".join(fitted.left_out.values()))
    left_out, text = dict(fitted.left_out), [repr(data)]
    numbers: dict[str, Any] = {"seed": args.seed, "left_out": left_out}
    unit = args.leave_out
    if fitted.run is None:
        unit = unit or "token"
    else:
        result = bo.against_learner(fitted.run, fitted.fits, refits=args.refits, seed=args.seed)
        text.append(repr(result))
        numbers["table"] = result.table.to_dict("index")
        numbers["pairs"] = result.pairs.reset_index().to_dict("records")
        numbers["findings"] = result.findings
        unit = None if unit == "token" else unit
        if args.plot:
            bo.plots.save(bo.plots.against_learner(result), args.plot)
    if unit:
        models = fitted.fits | ({} if fitted.run is None else {"GLA": fitted.run})
        table = bo.compare(models, leave_out=unit, refits=args.refits, seed=args.seed)
        text.append(table.to_string(float_format="{:z,.2f}".format, index_names=False))
        numbers["table" if fitted.run is None else "cross_validation"] = table.to_dict("index")
    if left_out:
        text.append("\n".join(f"Left out: {name}. {reason}" for name, reason in left_out.items()))
    emit(args, "\n\n".join(text), numbers)
