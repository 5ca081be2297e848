"""The same ratings under another scale, other codes or other raters, without the file."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hrm_engine.ratings import cells
from hrm_engine.ratings.assemble import build_ratings
from hrm_engine.ratings.reader.times import time_cells
from hrm_engine.ratings.reader.vocabulary import UNNAMED
from hrm_engine.ratings.record import Ratings
from hrm_engine.settings import Settings

SCORE_SETTINGS = (
    *("scale", "scales", "half_points", "codes", "missing"),
    *("merge", "engines", "leave_out", "multiple_choice"),
)


def rescaled(ratings: Ratings, settings: Settings) -> Ratings:
    """`ratings` as if read with the `SCORE_SETTINGS` of `settings`; one left at its default stays as it was read."""
    before, default = ratings.settings, Settings()
    changes = {
        name: getattr(settings, name)
        for name in SCORE_SETTINGS
        if getattr(settings, name) not in (getattr(before, name), getattr(default, name))
    }
    if not changes:
        return ratings
    tidy = pd.concat([_used_as_text(ratings), ratings.excluded.rename(columns={"value": "score"})], ignore_index=True)
    # A file whose ratings were replaced must stay ahead of the file that replaced them.
    arrival = ratings.labels("source").get_indexer(tidy["source"])
    tidy = tidy.assign(time=time_cells(tidy["time"])).iloc[np.argsort(arrival, kind="stable")]
    return build_ratings(tidy, replace(before, **changes), ratings.notes)


def _used_as_text(ratings: Ratings) -> pd.DataFrame:
    table = ratings.table
    scales = list(ratings.scales.values())
    first = np.cumsum([0, *map(len, scales)])[ratings.codes("item")]
    labels = np.array([*(label for scale in scales for label in scale.labels), ""], object)
    points = np.concatenate([scale.points for scale in scales])
    place = first + table["level"].to_numpy()
    between = points[place] != table["score"].to_numpy()
    score = labels[place]
    score[between] = table["score"][between].astype("str")
    return table.assign(
        score=score,
        true_score=labels[np.where(table["true_level"] < 0, -1, first + table["true_level"].to_numpy())],
        rater_type=cells.from_codes(
            table["engine"].to_numpy(np.int8), [UNNAMED if ratings.anonymous else "", "engine"]
        ),
    )
