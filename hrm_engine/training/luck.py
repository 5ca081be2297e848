"""How often the rule fails a sound rater of this room by luck, and how often it passes a poor one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtr

from hrm_engine.classical.pairs import within_one_point
from hrm_engine.training.qualifying import SITTING, judged, set_lengths
from hrm_engine.training.room import Room

DRAWS = 20_000  # attempts for each kind of rater, which gives a share to within 0.7 points in a hundred
MOST_CELLS = 4_000_000  # scores drawn at once
LEAST_TRAINEES, LEAST_PAPERS = 3, 20
CLEARLY = 0.025  # a trainee is not taken for sound if the middle one would do so badly less often than this
SLIPS = 0.5  # the share of papers on which the poor rater is a step further up, or down: a lean of half a step


@dataclass(frozen=True)
class Luck:
    sound_exact: float  # the share of the key that each kind of rater matches
    poor_exact: float
    sound_fails: float  # in one attempt
    poor_passes: float
    tries: int  # the rule's limit, or else two

    def sentences(self) -> list[str]:
        said = [
            f"A sound rater of this room matches {self.sound_exact:.0%} of the key, and fails "
            f"{_share(self.sound_fails)} of attempts by luck.",
            f"A poor one, half a step too high or too low on average, matches {self.poor_exact:.0%} and passes "
            f"{_share(self.poor_passes)} of attempts.",
        ]
        if self.tries > 1:
            never, once = self.sound_fails**self.tries, 1 - (1 - self.poor_passes) ** self.tries
            said.append(
                f"Given {self.tries} tries and no learning, {_share(never)} of sound raters fail every one, and "
                f"{_share(once)} of poor ones get through."
            )
        if self.sound_fails > 0.5:
            said.append("Most of this room would fail: check the key, and train further before the next try.")
        return said


def _share(share: float) -> str:
    return "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else f"{share:.0%}"


def luck(room: Room, found: pd.DataFrame) -> Luck | None:
    """Apply the rule to sets drawn from the sound trainees' first tries; None with too few of those.

    A paper is drawn with all its traits, so that they go together as they did in the room. `found` is `results`.
    """
    first = found.loc[found["try_number"] == 1, [*SITTING, "item"]]
    marks = room.marks[room.marks["verdict"].isin(["match", "high", "low"]) & (room.marks["level"] >= 0)].merge(first)
    if marks.empty:
        return None
    # The commonest attempt's set, on the traits that go with its commonest item.
    attempt, item = marks.groupby(["attempt", "item"]).size().idxmax()
    takers = marks.loc[(marks["attempt"] == attempt) & (marks["item"] == item), SITTING].drop_duplicates()
    marks = marks.merge(takers)
    marks = marks[marks["rater"].isin(_sound(marks))]
    papers = marks.pivot(index=["rater", "examinee"], columns="item", values=["level", "true_level"])
    if marks["rater"].nunique() < LEAST_TRAINEES or len(papers) < LEAST_PAPERS:
        return None
    papers = papers.sort_values(list(papers.columns))  # so that the draws do not depend on anybody's name
    items = list(papers["level"].columns)
    sets = set_lengths(room).query("attempt == @attempt").set_index("item").loc[items].reset_index()
    given, true = (papers[name].fillna(-1).to_numpy(np.int8) for name in ("level", "true_level"))
    rng = np.random.default_rng(0)
    sound, poor = (_trial(room, sets, given, true, slips, rng) for slips in (0, SLIPS))
    exact = float((marks["verdict"] == "match").mean())
    return Luck(exact, poor[0], 1 - sound[1], poor[1], room.rule.qualifying_attempts or 2)


def _sound(marks: pd.DataFrame) -> pd.Index:
    people = (marks["verdict"] == "match").groupby(marks["rater"]).agg(["sum", "size", "mean"])
    return people.index[bdtr(people["sum"], people["size"], people["mean"].median()) >= CLEARLY]


def _trial(
    room: Room, sets: pd.DataFrame, given: np.ndarray, true: np.ndarray, slips: float, rng: np.random.Generator
) -> tuple[float, float]:
    """The shares of scores that match and of attempts that pass. `given` and `true` have a column per row of `sets`."""
    longest = int(sets["papers"].max())
    draws = min(DRAWS, max(1000, MOST_CELLS // (longest * len(sets))))
    drawn = rng.random((draws, longest))
    lean = (rng.random((draws, longest)) < slips) * np.where(np.arange(draws) % 2, 1, -1)[:, None]
    counts = []
    for trait, row in enumerate(sets.itertuples()):
        points, scored = np.array(room.scales[row.item].points), np.flatnonzero(given[:, trait] >= 0)
        at = scored[(drawn[:, : row.papers] * len(scored)).astype(int)]
        key, score = true[at, trait], (given[at, trait] + lean[:, : row.papers]).clip(0, len(points) - 1)
        tally = {"matched": (score == key).sum(axis=1), "far": (~within_one_point(key, score, points)).sum(axis=1)}
        counts.append(pd.DataFrame(tally).assign(papers=row.papers, scored=row.papers, target=row.target))
    table = judged(pd.concat(counts, ignore_index=True), np.tile(np.arange(draws), len(sets)), room.rule)
    return float(table["matched"].sum() / table["papers"].sum()), float(
        (table["attempt_outcome"] == "qualified").mean()
    )
