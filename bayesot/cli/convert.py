"""``bayesot convert``: write the data in another format, or print them."""

import argparse
from pathlib import Path

import bayesot as bo
from bayesot.cli.common import add_data, get_data, named_number, protect_inputs
from bayesot.errors import ModelError
from bayesot.formats.writing import SUFFIXES
from bayesot.output import atomic, printable

_DISPLAYS = {".html": "html", ".htm": "html", ".tex": "latex"}
_PAGE = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<title>Tableaux</title>
<style>
table { border-collapse: collapse; margin: 1em 0 }
th, td { border: 1px solid #999; padding: .2em .6em }
</style>
"""


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the arguments."""
    add_data(parser)
    parser.add_argument(
        "-o",
        "--out",
        metavar="FILE",
        help="the file to write (.txt, .csv, .Collection, .tex or .html), or - to print; a new "
        "file may also simply follow DATA",
    )
    parser.add_argument(
        "--to",
        choices=["otsoft", "csv", "praat", "latex", "html", "text"],
        help="the format (default: from the file's ending)",
    )
    shown = parser.add_argument_group("for latex, html and text")
    weights = shown.add_mutually_exclusive_group()
    weights.add_argument(
        "--mode", action="store_true", help="add harmonies and probabilities at the MaxEnt mode"
    )
    weights.add_argument(
        "--weight",
        action="append",
        type=named_number,
        metavar="NAME=VALUE",
        help="add them under these weights; give one for each constraint",
    )
    shown.add_argument("--temperature", type=float, default=1.0, help="(default: 1)")
    shown.add_argument("--input", action="append", help="show only this input; may be repeated")


def run(args: argparse.Namespace) -> None:
    """Write or print the data."""
    out = _destination(args)
    to = args.to or ("text" if out is None else (SUFFIXES | _DISPLAYS).get(out.suffix.lower()))
    if to is None:
        raise ModelError(
            f"{out}: The ending names no format. Use .txt for OTSoft, .csv, .Collection for "
            "Praat, .tex or .html; or name one with --to."
        )
    if out is not None:
        protect_inputs(args, out)
    if to in SUFFIXES.values():
        if out is None:
            raise ModelError(f"Name the {to} file to write, with --out FILE.")
        if args.mode or args.weight or args.input or args.temperature != 1:
            raise ModelError(
                "--mode, --weight, --temperature and --input are for latex, html and text only."
            )
        bo.write(get_data(args), out, to)
    else:
        data = get_data(args)
        weights = bo.MaxEnt(data).mode().weights if args.mode else args.weight and dict(args.weight)
        display = bo.show(data, weights, temperature=args.temperature, inputs=args.input)
        text = (_PAGE if to == "html" else "") + getattr(display, to)() + "\n"
        if out is None:
            print(text, end="")
            return
        with atomic(out) as temporary:
            temporary.write_text(text, encoding="utf-8")
    print(printable(f"Wrote {out}"))


def _destination(args: argparse.Namespace) -> Path | None:
    if args.out is None and len(args.data) > 1:
        # The last name could be one more speaker's file, so it is the output only if it is new.
        args.out = args.data.pop()
        if Path(args.out).exists():
            raise ModelError(
                f"{args.out} exists, so it may be an input. Name the output with --out FILE, "
                "or print with --out -."
            )
    return None if args.out in (None, "-") else Path(args.out)
