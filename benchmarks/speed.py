"""Time every stage through Python, the command line and the browser, with peak memory.

python benchmarks/speed.py --targets [FILE ...] [--baseline SCRIPT]    the table of docs/speed.md, in about 15 minutes
python benchmarks/speed.py [SHAPE or FILE ...] [--baseline SCRIPT] [--only python|cli|browser ...] [--seed N]

Each measurement has a process of its own, and every run draws new ratings. Peak memory needs Linux.
"""

import argparse
import compileall
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import browser
import pandas as pd
from markdown_table import show

import hrm_engine
from dashboard.commands import output
from dashboard.reports.bundle import Exports
from hrm_engine.drift.simulate import Window, simulate_window
from hrm_engine.model.fitting import fit_raters
from hrm_engine.model.recipe import sdt_raters
from hrm_engine.simulate import Design, even_item, realistic, simulate


class Bank(NamedTuple):
    """Each examinee answers one prompt. A prompt has 100 responses, read twice by 5 of 40 raters."""

    prompts: int

    def ratings(self, seed: int) -> pd.DataFrame:
        tables = []
        for number in range(self.prompts):
            table = simulate(Design(100, (even_item(f"prompt{number + 1}", 5),), raters=5), seed + number).ratings
            rater = (table["rater"].str[1:].astype(int) + 3 * number) % 40
            tables.append(table.assign(examinee=f"{number}-" + table["examinee"], rater="R" + rater.astype(str)))
        return pd.concat(tables)


def long_scale(points: int, examinees: int, raters: int) -> Design:
    return Design(examinees, tuple(even_item(name, points, d=1.1) for name in ("essay1", "essay2")), raters)


PLANTED = partial(Design, planted_share=0.15)
ITEMS = tuple(even_item(f"item{number + 1}", 5, a=2.5) for number in range(20))
SHAPES: dict[str, Design | Window | Bank] = {
    "paper": PLANTED(),
    "five-raters": PLANTED(2000, ITEMS[:1], raters=5, reads=5),
    "100k": PLANTED(25_000, raters=100),
    "million": PLANTED(250_000, raters=500),
    "20-items": PLANTED(25_000, ITEMS, raters=50),
    "10%-second-reads": PLANTED(455_000, raters=500, second_reads=0.1),
    "crossed-traits": PLANTED(10_000, ITEMS[:5], raters=20, reads=20, traits=True),
    "daily-drift": Window(days=20, raters=500, ratings=100),
    "7-traits": realistic(7000, 30, traits=7),
    "16-traits-0-7": realistic(3125, 50, traits=16, scores=8),
    **{f"{prompts}-prompts": Bank(prompts) for prompts in (30, 100, 1000)},
    "31-points": long_scale(31, 2350, 34),
    "21-points": long_scale(21, 300, 5),
    "20,000-raters": PLANTED(200_000, ITEMS[:1], raters=20_000, workload_spread=0),
    "10-million": PLANTED(2_500_000, raters=500),
}
SCALES = {"31-points": (1, 31), "21-points": (1, 21)}  # given, so that no guess changes the shape
COMPARED = ("paper", "million")  # with the baseline; files named on the command line are too, without --targets
COMMAND_LINE = ("paper", "million", "20,000-raters")
TARGETS = (
    *("paper", "100k", "7-traits", "16-traits-0-7", "30-prompts", "100-prompts", "1000-prompts"),
    *("31-points", "21-points", "million", "20,000-raters"),
)
AGAINST_100K = ("7-traits", "16-traits-0-7")  # and files named on the command line
RUNS, RATIO_RUNS = 3, 9  # of each target. A ratio of two single runs can be a fifth out.
LARGEST_CHECKED = 2_000_000  # ratings up to which the fit is repeated with tight tolerances, and reports are written


def write(shape: str, seed: int, path: Path) -> None:
    design = SHAPES[shape]
    if isinstance(design, Bank):
        ratings = design.ratings(seed)
    else:
        ratings = simulate_window(design, seed) if isinstance(design, Window) else simulate(design, seed).ratings
    ratings.to_csv(path, index=False)


def through_python(path: Path, scale: tuple[int, int] | None, brief: bool) -> dict[str, float]:
    row: dict[str, float] = {}

    def timed(name: str, action: Callable[[], Any]) -> Any:
        began = time.perf_counter()
        result = action()
        row[name] = time.perf_counter() - began
        return result

    ratings = timed("read", lambda: hrm_engine.read_ratings(path, scale=scale))
    fit = timed("fit", lambda: hrm_engine.fit(ratings))
    review = timed("monitor", lambda: hrm_engine.monitor(fit))
    row["peak MB"] = browser.megabytes(os.getpid(), "VmHWM")
    assert fit.converged
    row = {"ratings": len(ratings), "pairs": len(review.raters)} | row
    if scale == SCALES["21-points"]:
        timed("compare", lambda: hrm_engine.compare(fit))
    if brief:
        return row
    timed("Patz", lambda: fit.patz)
    timed("agreement", lambda: hrm_engine.rater_agreement(ratings))
    timed("read_csv", lambda: pd.read_csv(path, dtype=str))
    if len(ratings) <= LARGEST_CHECKED:
        timed("report", lambda: output.write(path.parent / "report", Exports(review, path.name, False).files()))
        tight = fit_raters(ratings, fit.settings, sdt_raters, tightness=10).items
        row["SEs from a tight fit"] = max(
            abs((item.humans.estimate - tight[code].humans.estimate) / item.humans.covariance.standard_errors()).max()
            for code, item in fit.estimates.items.items()
        )
    return row


def against_100k(path: Path, usual: Path) -> dict[str, float]:
    """The usual shape is timed afresh before each run, so that both sides of the ratio meet the same load."""
    theirs, own = (apart(through_python, one, None, True) for one in (usual, path))
    return own | {"against 100k": (own["fit"] + own["monitor"]) / (theirs["fit"] + theirs["monitor"])}


def through_command_line(path: Path, out: Path) -> dict[str, float]:
    """From the start of the process to its end. `fit` includes reading, the Patz fit and writing every table.

    Python is timed afresh before each run, so that both sides of a ratio meet the same load. The peak is that of the
    largest process.
    """
    python = apart(through_python, path, None, True)
    row = {"fit + monitor in Python": (both := python["fit"] + python["monitor"])}
    for package in ("hrm_engine", "dashboard"):  # as pip does when it installs them
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    for command in ("fit", "report"):
        began = time.perf_counter()
        main = "import sys; from dashboard.commands.main import main; sys.exit(main())"
        process = subprocess.Popen([sys.executable, "-c", main, command, path, "--out", out], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        row |= {command: time.perf_counter() - began, f"{command}, peak MB": usage.ru_maxrss / 1024}
        shutil.rmtree(out)
        row[f"{command} / (fit + monitor)"] = row[command] / both
    return row


def against_baseline(timing: Callable[[], dict[str, float]], script: Path, path: Path) -> dict[str, float]:
    """The script takes a ratings file, and its output begins with the seconds that its estimates took."""
    row, theirs = timing(), float(subprocess.check_output([sys.executable, script, path], text=True).split()[0])
    return row | {"against baseline": (row["fit"] + row["monitor"]) / theirs}


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def medians(measure: Callable[[], dict[str, float]], runs: int) -> dict[str, float]:
    return pd.DataFrame([measure() for _ in range(runs)]).median().to_dict()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", help=f"ratings files, or any of {list(SHAPES)}".replace("%", "%%"))
    parser.add_argument("--targets", action="store_true", help="the shapes that have a target, then any files")
    parser.add_argument("--only", nargs="+", default=["python", "cli", "browser"])
    parser.add_argument("--baseline", type=Path, help="another program's fit, to time in the same run")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: a new one")
    options = parser.parse_args()
    runs, ratio_runs = (RUNS, RATIO_RUNS) if options.targets else (1, 1)
    print(f"Seed {options.seed}, {os.process_cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    print(f"Medians of {runs}, and of {ratio_runs} against 100k and for the commands")
    python, command_line = {}, {}
    for shape in [*TARGETS, *options.shapes] if options.targets else options.shapes or SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            path, name = Path(shape), Path(shape).name
            if shape in SHAPES:
                apart(write, shape, options.seed, path := Path(folder) / "ratings.csv")
            if "python" in options.only:
                timing, repeats = partial(apart, through_python, path, SCALES.get(shape), options.targets), runs
                if options.targets and (shape in AGAINST_100K or shape not in SHAPES):
                    apart(write, "100k", options.seed, usual := Path(folder) / "100k.csv")
                    timing, repeats = partial(against_100k, path, usual), ratio_runs
                elif options.baseline and (shape in COMPARED or shape not in SHAPES):
                    timing = partial(against_baseline, timing, options.baseline, path)
                python[name] = medians(timing, repeats)
            in_turn = shape == "million" if options.targets else shape in COMMAND_LINE or shape not in SHAPES
            if "cli" in options.only and in_turn:
                command_line[name] = medians(partial(through_command_line, path, Path(folder) / "out"), ratio_runs)
    for title, rows in (
        ("Python, in seconds", python),
        ("Command line, in seconds", command_line),
    ):
        if rows:
            show(title, pd.DataFrame.from_dict(rows, orient="index").rename_axis("shape"), digits=2)
    if "browser" in options.only and not options.targets:
        print()
        browser.main(["--seed", str(options.seed)])


if __name__ == "__main__":
    main()
