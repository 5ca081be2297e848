"""Runs one subcommand. Only that one is imported, so only the dashboard loads Streamlit."""

import argparse
import importlib
import sys
from collections.abc import Mapping
from typing import NoReturn

from dashboard.commands.reading_options import explain
from hrm_engine.errors import InputError
from hrm_engine.model.fitting import one_blas_thread


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See '{self.prog} --help'.")


def dispatch(name: str, words: list[str], summaries: Mapping[str, str]) -> int:
    """Returns the exit status."""
    try:
        command = importlib.import_module(f"dashboard.commands.{name}")
        parser = _parser(name, summaries)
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


def _parser(name: str, summaries: Mapping[str, str]) -> argparse.ArgumentParser:
    if summary := summaries.get(name):
        return _Parser(prog=f"raterscope {name}", description=f"{summary[0].upper()}{summary[1:]}.")
    others = "\n".join(f"  raterscope {other:<9}{summary}" for other, summary in summaries.items())
    return _Parser(
        prog="raterscope",
        description="Open the dashboard, which shows which raters need help, with what, and how sure that is.",
        epilog=f"other commands, each with its own --help:\n{others}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
