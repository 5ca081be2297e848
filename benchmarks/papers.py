"""How often the key proposed for a chosen paper is right. Run: python benchmarks/papers.py [DRAWS [FIRST_SEED]]

Needs ../shared/data/long. Each essay keeps two readers, drawn at random, from whom five papers are chosen for each
score and trait. The key is right if it is the commonest score of the other readers; a tie counts as half.
What a paper's `chance` promises is that the key is the score nearest to their mean.
"""

import sys
from pathlib import Path

import pandas as pd
from markdown_table import show

import hrm_engine
from hrm_engine.training.choosing import Candidates

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "long"
SETS = ("wind_writing", "uto_drift", "wind_braun")
RESPONSE = ["examinee", "item"]
EACH = 5


def trial(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    """A row per paper, chosen in each way: way, item, score, chance, right, nearest."""
    sittings = table[["examinee", "rater"]].drop_duplicates().sample(frac=1, random_state=seed)
    table = table.merge(sittings.assign(kept=sittings.groupby("examinee").cumcount() < 2))
    kept = table.loc[table["kept"], [*RESPONSE, "rater", "score"]]
    votes = table[~table["kept"]].groupby([*RESPONSE, "score"]).size()
    commonest = votes == votes.groupby(RESPONSE).transform("max")
    right = (commonest / commonest.groupby(RESPONSE).transform("sum")).rename("right").reset_index()

    ratings = hrm_engine.read_ratings(kept)
    found = [Candidates.of(ratings, item) for item in ratings.scales]
    practice = [one.practice(at) for one in found for at in range(len(ratings.scales[one.item]) - 1)]
    ways = {"surest": [one.surest(EACH) for one in found], "practice sets": practice}
    chosen = pd.concat(pd.concat(keys).assign(way=way) for way, keys in ways.items())
    chosen = chosen.assign(examinee=chosen["paper"], score=chosen["true_score"].astype(int))
    pairs = kept.groupby(RESPONSE)["score"].agg(score="min", highest="max").reset_index()
    agreed = pairs.query("score == highest").sample(frac=1, random_state=seed).groupby(["item", "score"]).head(EACH)
    both = pd.concat([chosen, agreed.assign(way="two readers agreed")]).merge(right, how="left")
    both = both.join(table[~table["kept"]].groupby(RESPONSE)["score"].mean().rename("mean"), on=RESPONSE)
    both["nearest"] = (both["mean"] - both["score"]).abs() < 0.5
    return both[["way", "item", "score", "chance", "right", "nearest"]].fillna({"right": 0})


def main(draws: int = 100, first_seed: int = 100) -> None:
    rows = {}
    for name in SETS:
        table = pd.read_csv(DATA / f"{name}.csv", dtype=dict.fromkeys([*RESPONSE, "rater"], str))
        table = table.drop_duplicates([*RESPONSE, "rater"])
        found = pd.concat(trial(table, seed).assign(seed=seed) for seed in range(first_seed, first_seed + draws))
        for way, own in found.groupby("way", sort=False):
            rows[name, way] = {
                "papers a draw": len(own) / draws,
                "key right, %": 100 * own["right"].mean(),
                "worst draw, %": 100 * own.groupby("seed")["right"].mean().min(),
                "nearest to their mean, %": 100 * own["nearest"].mean(),
                "promised, %": 100 * own["chance"].mean(),
            }
    show(f"Keys proposed from two reads, over {draws} draws", pd.DataFrame(rows).T.rename_axis(["set", "way"]))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
