"""The command line. Each command is a module with ``configure(parser)`` and ``run(args)``."""

import argparse
import gc
import io
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from bayesot import __version__
from bayesot.errors import BayesotError
from bayesot.output import printable

COMMANDS = {
    "report": "analyse the data in every way that suits them, and write an HTML page",
    "check": "say what the data can and cannot show",
    "fit": "sample the posterior of a MaxEnt or Stochastic OT grammar",
    "rank": "compute the posterior over Optimality Theory rankings",
    "learn": "run the GLA or another learner",
    "compare": "set the GLA's point estimates against the posteriors",
    "convert": "write the data in another format",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    argv = sys.argv[1:] if argv is None else argv
    if isinstance(sys.stdout, io.TextIOWrapper):  # A console may have no IPA.
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = argparse.ArgumentParser(
        prog="bayesot", description="Bayesian inference for constraint grammars."
    )
    parser.add_argument("--version", action="version", version=f"bayesot {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    try:
        for name, summary in COMMANDS.items():
            command = commands.add_parser(name, help=summary, description=summary)
            if name in argv[:1]:  # Only the chosen command pays for its imports.
                module = import_module(f"bayesot.cli.{name}")
                module.configure(command)
                command.set_defaults(run=module.run)
        args = parser.parse_args(argv)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _complain("warning", message)
            args.run(args)
    except BrokenPipeError:
        return 141
    except (BayesotError, OSError) as error:
        _complain("error", error)
        return 1
    except KeyboardInterrupt:
        _complain("stopped", "interrupted")
        return 130
    return 0


def script() -> int:
    """Run `main` as a process of its own."""
    # Importing the stack makes a million objects that all stay. Looking for garbage among them, as
    # they are made and again at exit, took a quarter of a short command's time.
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    return status


def _complain(kind: str, message: object) -> None:
    print(printable(f"bayesot: {kind}: {message}"), file=sys.stderr)
