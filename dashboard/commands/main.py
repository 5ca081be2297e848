"""The `raterscope` command. It sets its process up before it imports anything large."""

import ctypes
import gc
import io
import platform
import sys
from collections.abc import Sequence

SUBCOMMANDS = {
    "fit": "fit the model and write its tables",
    "report": "write the HTML report, a sheet per rater and an Excel workbook",
    "compare": "compare the model with its variants, and check its fit",
    "add": "add an export to a saved project",
}
# Options of glibc's `mallopt`: keep freed memory, take arrays of up to 32 MB from it, and share it among threads.
_ALLOCATOR = {-1: 2**31 - 1, -3: 2**25, -8: 1}


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status: 0 for success, 2 for bad input or a file that cannot be read or written."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows a log gets a code page that lacks most letters
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if arguments is None else arguments)
    name = words.pop(0) if words and words[0] in SUBCOMMANDS else "serve"
    one_job = arguments is None and name in SUBCOMMANDS
    if one_job:
        _suit_one_job()
    from dashboard.commands.dispatch import dispatch

    status = dispatch(name, words, SUBCOMMANDS)
    if one_job:
        gc.freeze()  # spares the last collection
    return status


def _suit_one_job() -> None:
    """A process that ends with its job need give no memory back. Fresh pages cost a large job a tenth of its time."""
    gc.set_threshold(100_000)
    sys.setswitchinterval(5e-4)  # a thread that fills templates keeps those that compute waiting less
    if platform.libc_ver()[0] == "glibc":
        for option, value in _ALLOCATOR.items():
            ctypes.CDLL(None).mallopt(option, value)
