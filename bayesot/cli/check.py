"""``bayesot check``: say what the data can and cannot show."""

import argparse

from bayesot.cli.common import add_data, add_json, emit, get_data


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    add_data(parser)
    parser.add_argument("--all", action="store_true", help="print long lists of findings too")
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    """Print the size of the data and the findings."""
    data = get_data(args)
    findings = data.check()
    size = {
        "source": data.source,
        "tableaux": data.n_tableaux,
        "candidates": data.n_candidates,
        "tokens": None if data.proportions else data.n_tokens,
        "notes": data.notes,
    }
    lines = [f"{data.source}: {data.extent}", *data.notes, ""]
    lines.append(findings.text(None) if args.all else findings.text())
    emit(args, "\n".join(lines), size | findings.to_dict())
