"""`bayesot rank`: the posterior over rankings, typology, and tests of a ranking bias."""

import argparse
import re
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import bayesot as bo
from bayesot import priors
from bayesot.cli import rank_output as output
from bayesot.cli.common import add_data, add_json, add_seed, emit, get_data, protect_inputs
from bayesot.errors import DataError, ModelError
from bayesot.ranking import Posterior, bias_strength, ercs
from bayesot.ranking.graph import MAX_STATES
from bayesot.tableaux import Tableaux

_ESTIMATE = "estimate"
_ERC_TEXT = re.compile(rb"\s*[WLe][WLe\s]*", re.IGNORECASE)


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    add_data(parser)
    parser.epilog = "DATA can also be a file of ERCs, one a line, such as WLe."
    names: dict[str, Any] = {"nargs": "+", "metavar": "NAME"}

    group = parser.add_argument_group("prior (default: flat)")
    add = group.add_mutually_exclusive_group().add_argument
    add("--faithfulness", **names, help="favour markedness over these constraints")
    add("--order", **names, help="favour this order, from the top (Mallows)")
    add("--worth", nargs="+", metavar="NAME=X", help="Plackett-Luce worths (default: 1)")
    add(
        "--pair",
        nargs=3,
        action="append",
        metavar=("ABOVE", "BELOW", "THETA"),
        help="add THETA to the log odds of a pair; may be repeated",
    )
    add = group.add_argument
    add(
        "--strength",
        type=_number_or_estimate,
        metavar="X",
        help="of --faithfulness or --order (default: 1); 'estimate' gives its posterior instead",
    )
    add("--a-priori", **names, action="append", help="a certain order; may be repeated")
    add("--stratum", **names, action="append", help="repeat for each stratum, from the top")
    add(
        "--slip",
        type=_number_or_estimate,
        default=0.0,
        metavar="X",
        help="the chance that a token is random, or 'estimate' (default: 0)",
    )

    add = parser.add_argument_group("results").add_argument
    add("--ranking", **names, help="the probability of this total ranking, from the top")
    add("--samples", type=int, metavar="N", help="draw N rankings")
    add("--predict", metavar="FILE", help="predict these tableaux, and choose their outputs")
    add("--rvl", action="store_true", help="run the r-volume learner")
    add("--plots", type=Path, metavar="DIR", help="save the figures there")
    add("--format", choices=["pdf", "svg", "png"], default="pdf", help="of figures (default: pdf)")
    add("--typology", action="store_true", help="list the languages instead of the posterior")
    add("--languages", action="store_true", help="test the prior on one language for each DATA")
    add("--exact", action="store_true", default=None, help="refuse rather than estimate")
    add("--max-states", type=int, default=MAX_STATES, metavar="N", help=f"default: {MAX_STATES:,}")
    add_seed(parser)
    add_json(parser)


def _number_or_estimate(text: str) -> float | str:
    try:
        return text if text == _ESTIMATE else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is neither a number nor 'estimate'") from None


def run(args: argparse.Namespace) -> None:
    """Run the command."""
    prior = _prior(args)
    sources = [[name] for name in args.data] if args.languages else [args.data]
    data, *_ = languages = [_read(args, source) for source in sources]
    fitting = {"seed": args.seed, "exact": args.exact, "max_states": args.max_states}
    if args.typology:
        _refuse(args, "--typology", "languages", "slip", "strength_estimate")
        parts = [output.typology(bo.typology(data, prior, max_states=args.max_states))]
    elif args.strength == _ESTIMATE:
        _refuse(args, "--strength estimate")
        strength = bias_strength(languages, prior, slip=args.slip, max_states=args.max_states)
        parts = [output.strength(strength)]
    elif args.languages:
        _refuse(args, "--languages")
        posteriors = [bo.OT(one, prior, args.slip).fit(**fitting) for one in languages]
        parts = [_against_flat(posteriors, fitting)]
    else:
        parts = _posterior(args, bo.OT(data, prior, args.slip), fitting)
    shown = repr(prior)
    if args.strength == _ESTIMATE:
        shown = shown.replace(", strength=1.0", ", strength ~ Normal(0, 1)")
    numbers = {"prior": shown, "constraints": data.constraints, "notes": data.notes}
    for part in parts:
        numbers |= part.numbers
    heading = "\n".join([*map(repr, languages), *data.notes, f"Prior: {shown}"])
    emit(args, "\n\n".join([heading, *(part.text for part in parts)]), numbers)


def _refuse(args: argparse.Namespace, mode: str, *also: str) -> None:
    """Refuse the options that `mode` would ignore."""
    given = vars(args) | {"strength_estimate": args.strength == _ESTIMATE}
    for option in ("ranking", "samples", "predict", "rvl", "plots", *also):
        if given[option]:
            raise ModelError(
                f"--{option.replace('_', ' ')} does not go with {mode}. Run each alone."
            )


def _posterior(
    args: argparse.Namespace, model: bo.OT, fitting: dict[str, Any]
) -> list[output.Summary]:
    figures = ["dominance", "hasse", *["volume_curve"] * args.rvl] if args.plots else []
    paths = {name: args.plots / f"{name}.{args.format}" for name in figures}
    protect_inputs(args, *paths.values(), also=args.predict)
    wugs = _read(args, [args.predict], rescale=False) if args.predict else None
    posterior, learned = model.fit(**fitting), None
    parts = [output.posterior(posterior)]
    if not isinstance(model.prior, priors.Flat):
        parts.append(_against_flat([posterior], fitting))
    if args.ranking:
        parts.append(output.ranking(posterior, args.ranking))
    if args.samples is not None:
        parts.append(output.samples(posterior.sample(args.samples, seed=args.seed)))
    if wugs:
        parts.append(output.prediction(posterior, wugs))
    if args.rvl:
        learned = bo.learn(bo.RVL(model.prior), model.data, seed=args.seed)
        parts.append(output.learning(learned))
    for name, path in paths.items():
        bo.plots.save(
            getattr(bo.plots, name)(learned if name == "volume_curve" else posterior), path
        )
    if paths:
        files = list(map(str, paths.values()))
        parts.append(output.Summary(f"Wrote {', '.join(files)}", {"plots": files}))
    return parts


def _against_flat(posteriors: list[Posterior], fitting: dict[str, Any]) -> output.Summary:
    """Test a bias against the same a priori rankings without it, or those against none."""
    prior = posteriors[0].model.prior
    flat = priors.Flat(a_priori=() if isinstance(prior, priors.Flat) else prior.a_priori)
    others = [replace(posterior.model, prior=flat).fit(**fitting) for posterior in posteriors]
    given, baseline = ([fit.log_evidence for fit in fits] for fits in (posteriors, others))
    return output.bayes_factor(given, baseline, flat)


def _read(args: argparse.Namespace, names: list[str], rescale: bool = True) -> Tableaux:
    path = Path(names[0])
    if len(names) == 1 and path.is_file():
        with path.open("rb") as file:
            if path.suffix.lower() == ".erc" or _ERC_TEXT.fullmatch(file.read(4096)):
                return _read_ercs(path, args.encoding)
    own = copy(args)
    own.data = names
    if not rescale:
        own.tokens = own.tokens_per_input = None
    return get_data(own)


def _read_ercs(path: Path, encoding: str | None) -> Tableaux:
    from bayesot.formats.origin import Origin
    from bayesot.formats.text import decode

    origin = Origin(str(path))
    text = decode(path.read_bytes(), origin, encoding)
    lines = {number: line for number, line in enumerate(text.splitlines(), 1) if line.strip()}
    try:
        return ercs.as_tableaux(lines.values())
    except DataError as error:
        line = None if error.row is None else list(lines)[error.row]
        raise origin.error(str(error), line) from None


def _prior(args: argparse.Namespace) -> Any:
    if args.stratum and len(args.stratum) < 2:
        raise ModelError("Give --stratum once for each of two or more strata, from the top.")
    if any(len(order) < 2 for order in args.a_priori or ()):
        raise ModelError("--a-priori takes two or more constraints, from the top.")
    fixed = [*(args.a_priori or ()), *([args.stratum] if args.stratum else ())]
    strength = 1.0 if args.strength in (None, _ESTIMATE) else args.strength
    if args.faithfulness:
        return priors.MarkednessBias(args.faithfulness, strength, a_priori=fixed)
    if args.order:
        return priors.Mallows(args.order, strength, a_priori=fixed)
    if args.strength is not None:
        raise ModelError("--strength needs a bias: give --faithfulness or --order.")
    if args.worth:
        return priors.PlackettLuce(
            _numbers([w.rpartition("=")[::2] for w in args.worth]), a_priori=fixed
        )
    if args.pair:
        return priors.Pairwise(_numbers([((a, b), x) for a, b, x in args.pair]), a_priori=fixed)
    return priors.Flat(a_priori=fixed)


def _numbers[K](items: list[tuple[K, str]]) -> dict[K, float]:
    numbers: dict[K, float] = {}
    for key, text in items:
        if key in numbers:
            raise ModelError(f"{key!r} is given twice. Give it once.")
        try:
            numbers[key] = float(text)
        except ValueError:
            raise ModelError(
                f"{text!r} is not a number. Write --worth NAME=X or --pair ABOVE BELOW THETA."
            ) from None
    return numbers
