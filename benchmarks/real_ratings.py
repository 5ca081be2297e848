"""The leader's list on real ratings, by the trials in ../shared/reference/real_trials.py.

python benchmarks/real_ratings.py [FOLDER]

FOLDER holds that script under reference/ and the public rating sets under data/long/; neither is part of the project.
"""

import argparse
import runpy
from pathlib import Path

import pandas as pd
from markdown_table import show

PLANTED_IN = ("wind_writing", "uto_drift", "uto_linking", "conquest_ptam1", "immer01a")  # those with busy raters
# Each trial's seeds, and the shares to report as (name, count, base).
TRIALS = {
    "listed": (1, [("act", "called", "people")]),
    "shuffled": (1, [("act", "called", "people")]),
    "halves": (3, [("calls recur", "again", "called"), ("leniencies apart", "apart", "cells")]),
    "planted": (
        5,
        [("caught", "caught", "planted"), ("named", "named", "planted"), ("others act", "others_called", "others")],
    ),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parents[2] / "shared")
    folder = parser.parse_args().folder
    if not (script := folder / "reference" / "real_trials.py").exists():
        parser.exit(message=f"Skipped: there is no {script}.\n")
    trials, files = runpy.run_path(str(script)), sorted((folder / "data" / "long").glob("*.csv"))
    for name, (seeds, shares) in TRIALS.items():
        table = trials["run"](
            trials[name], [one for one in files if name != "planted" or one.stem in PLANTED_IN], seeds
        )
        table.loc["all"] = table.sum()
        percent = {f"% {label}": 100 * table[count] / table[base] for label, count, base in shares}
        show(name, table.join(pd.DataFrame(percent)).rename_axis("set"))
