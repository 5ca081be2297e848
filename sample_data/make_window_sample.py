"""Write scoring_window.csv. Run: python sample_data/make_window_sample.py"""

from pathlib import Path

import pandas as pd

from hrm_engine.drift.simulate import Change, Window, simulate_window
from hrm_engine.simulate import even_item

CHANGES = {
    2: Change(8, shift=0.55),  # R3 turns severe
    6: Change(1, 7, shift=-0.55),  # R7 starts lenient and stops, as after coaching
    9: Change(9, precision=0.3),  # R10 loses precision
    12: Change(14, shift=-0.6),  # R13 turns lenient in the last two days
    14: Change(4, 7, shift=0.6),  # R15 has four severe days and recovers
}


def scoring_window() -> pd.DataFrame:
    """Sixteen raters in four teams over three working weeks, with three validity papers a day."""
    item = even_item("essay", 5, a=2.5)
    window = Window(raters=16, ratings=40, read_twice=0.7, items=(item,), changes=CHANGES, validity_papers=3)
    ratings = simulate_window(window, seed=4)
    return ratings.assign(
        time=pd.bdate_range("2026-03-02", periods=window.days)[ratings["time"] - 1],
        team=[f"Team {'ABCD'[(int(rater[1:]) - 1) // 4]}" for rater in ratings["rater"]],
    )


if __name__ == "__main__":
    scoring_window().to_csv(Path(__file__).with_name("scoring_window.csv"), index=False)
