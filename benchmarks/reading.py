"""Reading speed against pandas, and refusals of oversized files under a cap on memory and time.

python benchmarks/reading.py [speed] [large] [limits]      (Linux)
"""

import io
import multiprocessing
import resource
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import xlsxwriter
from markdown_table import show

from hrm_engine import InputError, read_ratings

MEMORY_CAP, TIME_CAP = 3 * 2**30, 30  # bytes of data, CPU seconds
HEADER = b"examinee,rater,score\n"


def ratings(size: int, raters: int = 500) -> pd.DataFrame:
    """Two items, each read twice."""
    rng, row = np.random.default_rng(0), np.arange(size)
    rater = pd.Categorical.from_codes(
        2 * rng.integers(0, raters // 2, size) + row % 2, [f"R{n}" for n in range(raters)]
    )
    item = pd.Categorical.from_codes(row // 2 % 2, ["essay1", "essay2"])
    return pd.DataFrame({"examinee": row // 4, "item": item, "rater": rater, "score": rng.integers(1, 6, size)})


def with_details(table: pd.DataFrame) -> pd.DataFrame:
    seconds = np.random.default_rng(1).integers(0, 20 * 86_400, len(table))
    return table.assign(
        read=np.where(table.index % 2, "second", "first"),
        team=table["rater"].cat.codes % 10,
        time=pd.Timestamp("2026-03-01") + pd.to_timedelta(seconds, "s"),
    )


def by_trait(table: pd.DataFrame) -> pd.DataFrame:
    scores = pd.DataFrame(table["score"].to_numpy().reshape(-1, 4), columns=["style", "org", "conv", "ideas"])
    return table.loc[scores.index, ["rater"]].assign(examinee=scores.index // 2).join(scores)


SHAPES: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    "A rating per row": lambda t, path: t.to_csv(path, index=False),
    "Text ids, rows shuffled": lambda t, path: (
        t.assign(examinee="S" + t["examinee"].astype(str)).sample(frac=1, random_state=0).to_csv(path, index=False)
    ),
    "With read, team and ISO time": lambda t, path: with_details(t).to_csv(path, index=False),
    "The same, month/day/year": lambda t, path: with_details(t).to_csv(path, index=False, date_format="%m/%d/%Y %X"),
    "A column per trait": lambda t, path: by_trait(t).to_csv(path, index=False),
}


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def speed(path: Path) -> None:
    found = {}
    for name, write in SHAPES.items():
        write(ratings(1_000_000), path)
        theirs = min(cpu_seconds(lambda: pd.read_csv(path, dtype=str)) for _ in range(3))
        ours = min(cpu_seconds(lambda: read_ratings(path)) for _ in range(3))
        found[name] = {"read_csv, s": theirs, "read_ratings, s": ours, "Ratio": ours / theirs}
    show("A million ratings", pd.DataFrame(found).T.rename_axis("File"), digits=2)
    scores = np.random.default_rng(0).integers(1, 6, (30, 2_000))
    pd.DataFrame(scores).add_prefix("essay").rename_axis("rater").to_csv(path)
    print(f"30 raters, and a column for each of 2,000 examinees: {cpu_seconds(lambda: read_ratings(path)):.2f} s")


def capped_read(path: Path) -> tuple[str, float, float]:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (TIME_CAP, TIME_CAP))
    start = time.process_time()
    try:
        outcome = f"{len(read_ratings(path)):,} ratings"
    except InputError as error:
        outcome = str(error)
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return outcome, time.process_time() - start, int(peak.split()[1]) / 1024


def report(name: str, path: Path) -> None:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        outcome, seconds, megabytes = fresh.submit(capped_read, path).result()
    print(f"{name}: {seconds:.1f} s, {megabytes:,.0f} MB. {outcome}", flush=True)


def large(path: Path) -> None:
    ratings(10_000_000, raters=20_000).to_csv(path, index=False)
    report("10 million ratings, 20,000 raters", path)


def sparse_file(path: Path) -> None:
    with path.open("wb") as file:
        file.truncate(3 * 10**9)


def packed_zeros(path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive, archive.open("a", "w") as part:
        for _ in range(1100):
            part.write(bytes(2**20))


def stray_cell(row: int, column: int) -> bytes:
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "examinee")
        sheet.write(row, column, "x")
    return buffer.getvalue()


OVERSIZED: dict[str, Callable[[Path], object]] = {
    "3 GB": sparse_file,
    "A workbook that unpacks to 1.1 GB": packed_zeros,
    "A cell in a sheet's far corner": lambda path: path.write_bytes(stray_cell(1_048_575, 16_383)),
    "A cell in a sheet's last row": lambda path: path.write_bytes(stray_cell(1_048_575, 25)),
    "A million columns": lambda path: path.write_bytes(b"a," * 10**6 + b"\n1,2\n"),
    "One line of 100 MB": lambda path: path.write_bytes(HEADER + b"x" * 10**8),
    "31 million rows": lambda path: path.write_bytes(HEADER + b"1,a,2\n" * 31_000_000),
    "31 million rows of Parquet": lambda path: pd.DataFrame({"score": np.ones(31_000_000, np.int8)}).to_parquet(path),
    "A million raters": lambda path: ratings(10**6).assign(rater=np.arange(10**6)).to_csv(path, index=False),
    "A million scale points": lambda path: ratings(10**6).assign(score=np.arange(10**6)).to_csv(path, index=False),
}


def limits(path: Path) -> None:
    for name, write in OVERSIZED.items():
        write(path)
        report(name, path)


if __name__ == "__main__":
    parts = {"speed": speed, "large": large, "limits": limits}
    with tempfile.TemporaryDirectory() as folder:
        for part in sys.argv[1:] or parts:
            parts[part](Path(folder) / "ratings")
