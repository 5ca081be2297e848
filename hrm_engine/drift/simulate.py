"""A simulated scoring window with known changes."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from hrm_engine.simulate import PAPER_ITEMS, Design, Effect, Item, draw_quality, draw_raters, draw_scores


@dataclass(frozen=True)
class Change:
    """What happens to a rater from day `first` to day `last`."""

    first: int
    last: int = 10**6
    shift: float = 0.0  # added to every t = c / d; positive is severe
    spread: float = 0.0  # the outer criteria move outward by this
    precision: float = 1.0  # multiplies d
    caseload: float = 0.0  # added to θ of the responses that they read first


@dataclass(frozen=True)
class Window:
    days: int = 15
    raters: int = 20
    ratings: int = 60  # per rater, item and day
    read_twice: float = 0.5  # the share of a rater's ratings that a colleague also gives
    items: tuple[Item, ...] = PAPER_ITEMS[:1]
    changes: Mapping[int, Change] = field(default_factory=dict)  # by rater, from 0; on every item
    pool: Change = Change(1)  # happens to everyone
    wobble: float = 0.0  # SD of each rater's shift from day to day
    batches: float = 0.0  # SD of each rater's caseload from day to day
    improvement: float = 0.0  # added to θ from the middle of the window on
    team_size: int | None = None  # second readers come from the first reader's team
    validity_papers: int = 0  # per item and day; every rater scores them
    design: Design = field(default_factory=Design)  # for its perception, lean_spread and halo


def simulate_window(window: Window, seed: int = 0) -> pd.DataFrame:
    """Ratings with the columns examinee, item, rater, score, time (the day, from 1), team, read and true_score."""
    rng = np.random.default_rng(seed)
    sound = [Effect("")] * window.raters
    raters = {item: draw_raters(window.design, item, sound, rng) for item in window.items}
    lean = rng.normal(0, window.design.lean_spread, window.raters) if window.design.lean_spread else 0
    team = np.arange(window.raters) // (window.team_size or window.raters)
    tables = []
    for day in range(1, window.days + 1):
        shift, spread, precision, caseload = _state(window, day, rng)
        first, response, reader = _queue(window, team, rng)
        theta = rng.normal(size=len(first)) + caseload[first] + window.improvement * (day > window.days // 2)
        paper, judge = np.indices((window.validity_papers, window.raters)).reshape(2, -1)
        rater = np.r_[reader, judge]
        examinee = np.r_[np.char.add(f"{day}-", response.astype(str)), np.char.add(f"V{day}-", paper.astype(str))]
        impression = rng.normal(size=len(rater)) if window.design.halo else None
        for item, (d, t) in raters.items():
            outward = np.eye(t.shape[1])[-1] - np.eye(t.shape[1])[0]
            today = t + (shift - lean)[:, None] + spread[:, None] * outward
            true = np.r_[draw_quality(window.design, item, theta, rng)[1][response], paper % (t.shape[1] + 1)]
            score = draw_scores(window.design, true, (d * precision)[rater], today[rater], rng, impression) + 1
            known = np.arange(len(rater)) >= len(reader)
            tables.append(
                pd.DataFrame({"examinee": examinee, "item": item.name, "rater": rater + 1, "score": score})
                .assign(time=day, team=team[rater] + 1, read=np.where(known, "validity", ""))
                .assign(true_score=np.where(known, (true + 1).astype(int).astype(str), ""))
            )
    ratings = pd.concat(tables, ignore_index=True)
    return ratings.assign(rater="R" + ratings["rater"].astype("str"), team="Team " + ratings["team"].astype("str"))


def _state(window: Window, day: int, rng: np.random.Generator) -> np.ndarray:
    """Each rater's shift, spread, precision and caseload on one day."""
    state = rng.normal(size=(4, window.raters)) * np.array([[window.wobble], [0], [0], [window.batches]])
    changes: list[tuple[int | slice, Change]] = [*window.changes.items(), (slice(None), window.pool)]
    for who, change in changes:
        if change.first <= day <= change.last:
            state.T[who] += (change.shift, change.spread, np.log(change.precision), change.caseload)
    state[2] = np.exp(state[2])
    return state


def _queue(window: Window, team: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each response's first reader, and the response and the reader of each rating."""
    pairs = round(window.ratings * window.read_twice / 2)
    first = np.tile(np.arange(window.raters), window.ratings - pairs)
    # In each round every team stands in a new circle, and each member rereads the next one's response.
    circle = np.argsort(team + rng.random((pairs, window.raters)), axis=1)
    start, size = np.searchsorted(team, team), np.bincount(team)[team]
    second = np.empty_like(circle)
    np.put_along_axis(second, circle, circle[:, start + (np.arange(window.raters) - start + 1) % size], axis=1)
    return first, np.r_[np.arange(len(first)), np.arange(second.size)], np.r_[first, second.ravel()]
