"""What a command puts out: its progress, and a folder of results that are either all new or all as they were."""

import argparse
import errno
import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tqdm import tqdm

from hrm_engine.errors import InputError

Earlier = Mapping[str, Callable[[bytes], bool]]  # a pattern of file names, and whether a file's content is ours
Content = bytes | Iterable[bytes]  # whole, or in parts
_BAR = "{percentage:3.0f}% |{bar:24}| {elapsed} {desc}"


@contextmanager
def progress() -> Iterator[Callable[[float, str], None]]:
    """A callback for `progress=`. It draws a bar on a terminal once a second has passed, and nothing in a log."""
    with tqdm(total=1, bar_format=_BAR, disable=None, leave=False, delay=1, miniters=0) as bar:

        def report(share: float, text: str) -> None:
            bar.set_description_str(text, refresh=False)
            bar.update(min(max(share, 0), 1) - bar.n)

        yield report


def add_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", metavar="DIR", type=Path, required=True, help="the folder to write to; it is made if need be"
    )


def check(arguments: argparse.Namespace, names: Iterable[str]) -> None:
    """Refuse, before any long work, a folder that cannot be written or in which an input would be replaced."""
    folder: Path = arguments.out
    nearest = _nearest(folder)
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"'{nearest}' is not a folder that you can write to. Give --out another.")
    inputs = {_identity(path) for path in (*arguments.paths, arguments.settings) if path and path.exists()}
    for target in (folder / name for name in names):
        if target.exists() and _identity(target) in inputs:
            raise InputError(f"The output would replace the input '{target}'. Give --out another folder.")


def _nearest(folder: Path) -> Path:
    """The folder, or the nearest one above it that exists."""
    return next(place for place in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(place))


def _identity(path: Path) -> object:
    """Some network drives number every file 0, which makes `samefile` true of any two."""
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else str(path.resolve()).casefold()


def write(folder: Path, files: Iterable[tuple[str, Content]], earlier: Earlier | None = None) -> None:
    """Replace an earlier run's results with `files`, or change nothing. Each is a name, which may hold a subfolder,
    and its content.

    The files that `earlier` describes go too: a sheet that is left over would pass for today's, or show a name among
    aliases. Other files are left alone.
    """
    aside = _nearest(folder) / f".raterscope-{secrets.token_hex(4)}"
    try:
        aside.mkdir()  # not mkdtemp: on Windows its files stay the owner's alone wherever they are moved
        new = {}
        for number, (name, content) in enumerate(files):
            new[folder / name] = aside / f"new{number}"
            with new[folder / name].open("wb") as file:
                file.writelines([content] if isinstance(content, bytes) else content)
        stale = [
            path
            for pattern, is_ours in (earlier or {}).items()
            for path in folder.glob(pattern)
            if path.is_file() and is_ours(path.read_bytes())
        ]
        _exchange([*new, *stale], new, aside)
    except OSError as error:
        raise InputError(_refusal(error, folder, aside)) from error
    else:
        shutil.rmtree(aside, ignore_errors=True)
    finally:
        if not any(aside.glob("old*")):  # otherwise it holds results that could not be put back
            shutil.rmtree(aside, ignore_errors=True)


def _exchange(old: list[Path], new: dict[Path, Path], aside: Path) -> None:
    """All old files go before any new one comes. Windows refuses to move a file that is open, as in Excel."""
    with ExitStack() as undo:
        for number, path in enumerate(old):
            if path.is_dir():
                raise IsADirectoryError(errno.EISDIR, "a folder has that name", str(path))
            if path.exists():
                undo.callback(path.replace(aside / f"old{number}").replace, path)
        for path, written in new.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            undo.callback(written.replace(path).unlink)
        undo.pop_all()


def _refusal(error: OSError, folder: Path, aside: Path) -> str:
    named = [Path(name) for name in (error.filename, error.filename2) if name]
    path = next((one for one in named if not one.is_relative_to(aside)), folder)
    in_use = isinstance(error, PermissionError) and path != folder
    remedy = "Close it if it is open, or give" if in_use else "Give"
    state = f"Some earlier results are in '{aside}'" if any(aside.glob("old*")) else "Nothing was changed"
    return f"'{path}' cannot be written: {error.strerror}. {state}. {remedy} --out another folder."
