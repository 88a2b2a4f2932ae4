"""Arguments and output that the commands share."""

import argparse
import json
import math
from pathlib import Path
from typing import Any

import bayesot as bo
from bayesot.datasets import DATASETS
from bayesot.output import existing, printable, protect
from bayesot.tableaux import Tableaux


def add_data(parser: argparse.ArgumentParser) -> None:
    """Add DATA and the options that say how to read it."""
    parser.add_argument(
        "data",
        nargs="+",
        metavar="DATA",
        help=f"a file, a folder or list of files (one per speaker), or: {', '.join(DATASETS)}",
    )
    parser.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")
    parser.add_argument("--encoding", metavar="NAME", help="such as cp1250 (default: detected)")
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--tokens", type=int, metavar="N", help="rescale to N tokens in all")
    size.add_argument("--tokens-per-input", type=int, metavar="N", help="rescale to N per input")


def add_json(parser: argparse.ArgumentParser) -> None:
    """Add --json."""
    parser.add_argument("--json", action="store_true", help="print the numbers as JSON")


def add_seed(parser: argparse.ArgumentParser) -> None:
    """Add --seed."""
    parser.add_argument("--seed", type=_seed, default=1, help="random seed (default: 1)")


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("a seed is a whole number, zero or more")
    return int(text)


def get_data(args: argparse.Namespace) -> Tableaux:
    """Read the data that `add_data` asked for."""
    first, *others = args.data
    if not others and first in DATASETS and not Path(first).is_file():
        data = bo.load(first)
    else:
        data = bo.read(args.data if others else first, sheet=args.sheet, encoding=args.encoding)
    if args.tokens is not None or args.tokens_per_input is not None:
        data = data.rescale(total=args.tokens, per_input=args.tokens_per_input)
    return data


def protect_inputs(args: argparse.Namespace, *outputs: str | Path, also: str | None = None) -> None:
    """Refuse to write over a file that the command reads: its data, or the file `also`."""
    inputs = existing(filter(None, (*args.data, also)))
    for output in outputs:
        protect(inputs, output)


def netcdf(name: str) -> Path:
    """Parse the name of a netCDF file, which must not look like a table's or a document's."""
    if Path(name).suffix.lower() not in ("", ".nc", ".nc4", ".netcdf", ".cdf", ".h5"):
        raise argparse.ArgumentTypeError(
            f"this is a netCDF file, so end {name!r} in .nc. For the numbers as text, use --json"
        )
    return Path(name)


def emit(args: argparse.Namespace, text: str, numbers: Any) -> None:
    """Print `numbers` under --json, and otherwise `text`."""
    print(json.dumps(_plain(numbers), indent=2) if args.json else printable(text))


def _plain(value: Any) -> Any:
    """Turn arrays into lists, and numbers that JSON lacks into null."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def named_number(text: str) -> tuple[str, float]:
    """Parse NAME=NUMBER. A bare number has the empty name."""
    name, _, number = text.rpartition("=")
    try:
        return name, float(number)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=NUMBER") from None
