"""``bayesot report``: every analysis that suits the data, on one page."""

import argparse

from bayesot.cli.common import add_data, add_json, add_seed, emit, get_data


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    add_data(parser)
    parser.add_argument(
        "--out",
        default="bayesot-report",
        metavar="DIR",
        help="the folder for index.html and its files (default: %(default)s)",
    )
    add_seed(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    """Write the report, and print its findings."""
    data = get_data(args)

    import matplotlib

    from bayesot.report import write_report

    matplotlib.use("agg")  # A window system is slow to start, and nothing here needs one.
    report = write_report(data, args.out, seed=args.seed)
    emit(args, repr(report), report.to_dict())
