"""The `raterscope` command. Only the chosen subcommand is imported, so only the dashboard loads Streamlit."""

import argparse
import gc
import importlib
import io
import sys
from collections.abc import Sequence
from typing import NoReturn

from dashboard.commands.reading_options import explain
from hrm_engine.errors import InputError
from hrm_engine.model.fitting import one_blas_thread

SUBCOMMANDS = {
    "fit": "fit the model and write its tables",
    "report": "write the HTML report, a sheet per rater and an Excel workbook",
    "compare": "compare the model with its variants, and check its fit",
    "add": "add an export to a saved project",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See '{self.prog} --help'.")


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status: 0 for success, 2 for bad input or a file that cannot be read or written."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows a log gets a code page that lacks most letters
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if arguments is None else arguments)
    name = words.pop(0) if words and words[0] in SUBCOMMANDS else "serve"
    try:
        command = importlib.import_module(f"dashboard.commands.{name}")
        if arguments is None:
            gc.freeze()  # no collection need look at the imported modules again
            sys.setswitchinterval(5e-4)  # a thread that fills templates keeps those that compute waiting less
        parser = _parser(name)
        command.add_arguments(parser)
        with one_blas_thread():
            command.run(parser.parse_intermixed_args(words))
    except InputError as error:
        print(f"raterscope: {explain(error)}", file=sys.stderr)
        return 2
    except OSError as error:
        place = f"'{error.filename}' cannot be used" if error.filename else "A file cannot be read or written"
        print(f"raterscope: {place}: {error.strerror or error}.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _parser(name: str) -> argparse.ArgumentParser:
    if name in SUBCOMMANDS:
        summary = SUBCOMMANDS[name]
        return _Parser(prog=f"raterscope {name}", description=f"{summary[0].upper()}{summary[1:]}.")
    others = "\n".join(f"  raterscope {other:<9}{summary}" for other, summary in SUBCOMMANDS.items())
    return _Parser(
        prog="raterscope",
        description="Open the dashboard, which shows which raters need help, with what, and how sure that is.",
        epilog=f"other commands, each with its own --help:\n{others}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
